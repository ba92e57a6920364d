package engine

import (
	"bufio"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

// A backup is one line of text, and then a gzip stream of gob-encoded pieces.
const (
	backupFormat = 2
	backupLine   = "braid backup %d store %d rules %d namespace %s\n"
)

// A piece holds one of: a page of a partition, the head that ends it, the cuts of the logs,
// the description of a stream, a chunk of that stream, or an object. Format 1 has no cuts and no objects.
type piece struct {
	Partition int
	Put       []scheduler.Pair
	Add       []string
	Head      store.Head
	// Last marks the piece that has the head.
	Last bool

	Cuts          []broker.Cut
	Stream, Chunk []byte

	Object string
	Data   []byte
}

func writeBackup(to io.Writer, namespace protocol.Namespace, fill func(write func(piece) error) error) error {
	if _, err := fmt.Fprintf(to, backupLine, backupFormat, store.Format, scheduler.Version, namespace); err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // the level is valid
	encoder := gob.NewEncoder(packed)
	// A backup that failed is left without gzip's ending, so that it cannot pass for a whole one.
	if err := fill(func(p piece) error { return encoder.Encode(p) }); err != nil {
		return err
	}
	return packed.Close()
}

func readBackup(from io.Reader, namespace protocol.Namespace, use func(*piece) error) error {
	buffered := bufio.NewReader(from)
	line, _ := buffered.ReadSlice('\n') // what is no such line fails below
	var format, layout, rules int
	var made protocol.Namespace
	switch count, _ := fmt.Sscanf(string(line), backupLine, &format, &layout, &rules, &made); {
	case format > backupFormat || layout > store.Format || rules > scheduler.Version:
		return fmt.Errorf("%w: upgrade Braid to read this backup", scheduler.ErrLaterRelease)
	case count < 4:
		return errors.New("this is not a backup of Braid")
	case made != namespace:
		return fmt.Errorf("the backup is of the namespace %q; give --namespace %s", made, made)
	}
	unpacked, err := gzip.NewReader(buffered)
	for decoder := gob.NewDecoder(unpacked); err == nil; {
		var p piece
		if err = decoder.Decode(&p); errors.Is(err, io.EOF) {
			// Damage can look like the end, and only reading on to the checksum tells.
			if _, err = io.Copy(io.Discard, unpacked); err == nil {
				return nil
			}
		}
		if err == nil && (p.Partition < 0 || p.Partition >= protocol.Partitions) {
			err = fmt.Errorf("it has a partition %d", p.Partition)
		}
		if err == nil {
			if err := use(&p); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("the backup is damaged or cut short: %w", err)
}

// rereadable lets a backup be read twice. What is no file goes through a temporary one.
func rereadable(from io.Reader) (open func() io.Reader, release func(), err error) {
	if file, ok := from.(*os.File); ok {
		info, err := file.Stat()
		begin, failed := file.Seek(0, io.SeekCurrent)
		if err == nil && failed == nil && info.Mode().IsRegular() {
			return func() io.Reader { return io.NewSectionReader(file, begin, info.Size()-begin) }, func() {}, nil
		}
	}
	spool, err := os.CreateTemp("", "braid-restore-")
	if err != nil {
		return nil, nil, err
	}
	release = func() {
		_ = spool.Close() // it is not read again
		_ = os.Remove(spool.Name())
	}
	size, err := io.Copy(spool, from)
	if err != nil {
		release()
		return nil, nil, err
	}
	return func() io.Reader { return io.NewSectionReader(spool, 0, size) }, release, nil
}
