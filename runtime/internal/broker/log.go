package broker

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// ErrWrongLog means that the log cannot continue the store. Nothing is scheduled until an operator acts.
var ErrWrongLog = errors.New("the store and the log do not belong together")

// A Log is one partition's log, and its part of the archive.
type Log struct {
	link            *link.Link
	partition       int
	stream, archive jetstream.Stream
}

// OpenLog finds a partition's streams.
func OpenLog(ctx context.Context, l *link.Link, partition int) (log *Log, err error) {
	log = &Log{link: l, partition: partition}
	if log.stream, err = l.JetStream.Stream(ctx, l.Namespace.LogStream(partition)); err != nil {
		return nil, err
	}
	log.archive, err = l.JetStream.Stream(ctx, l.Namespace.ArchiveStream())
	return log, err
}

// A Delivery is an entry as the log holds it.
type Delivery struct {
	scheduler.Logged
	// Mark tells this entry from another that a different log has at the same sequence.
	Mark string
	Size int
	// Fault says why the message is no entry. It is then applied as an empty one.
	Fault error
}

func mark(stored time.Time, data []byte) string {
	return strconv.FormatInt(stored.UnixNano(), 36) + "-" + strconv.FormatUint(uint64(crc32.ChecksumIEEE(data)), 36)
}

// Continues checks that the log holds the entry that the store ends with, or all that follow it.
func (l *Log) Continues(ctx context.Context, head store.Head) error {
	info, err := l.stream.Info(ctx)
	if err != nil {
		return err
	}
	wrong := func(format string, args ...any) error {
		return fmt.Errorf("%w: partition %d of the store is at entry %d, and %s", ErrWrongLog, l.partition, head.Position, fmt.Sprintf(format, args...))
	}
	switch state := info.State; {
	case state.LastSeq < head.Position:
		return wrong("the log ends at %d; either this is another log, or it has lost its end", state.LastSeq)
	case state.FirstSeq > head.Position+1:
		return wrong("the log begins at %d; restore a later backup of the store", state.FirstSeq)
	case state.FirstSeq > head.Position, head.Position == 0:
		return nil
	}
	last, err := l.stream.GetMsg(ctx, head.Position)
	if err == nil && mark(last.Time, last.Data) != head.Mark {
		return wrong("the log has a different entry there; either this is another log, or it has lost its end")
	}
	return err
}

// Append stores an entry, and does not wait for it to be applied.
func (l *Log) Append(ctx context.Context, entry *wire.Entry) (uint64, error) {
	data, err := wire.Marshal(entry)
	if err != nil {
		return 0, err
	}
	return l.link.Store(ctx, l.link.Namespace.Log(l.partition), data)
}

// Drop sends a small entry that may be lost.
func (l *Log) Drop(entry *wire.Entry) {
	if data, err := wire.Marshal(entry); err == nil {
		_ = l.link.Conn.Publish(l.link.Namespace.Log(l.partition), data)
	}
}

// Follow delivers the entries after a position, without a gap, until ctx ends or it fails.
func (l *Log) Follow(ctx context.Context, position uint64, to chan<- Delivery) error {
	return Follow(ctx, l.stream, position, func(msg Message) error {
		if position++; msg.Seq != position {
			return fmt.Errorf("%w: entry %d of partition %d is missing from the log", ErrWrongLog, position, l.partition)
		}
		delivery := Delivery{Logged: scheduler.Logged{Seq: msg.Seq, Time: msg.Time, Entry: &wire.Entry{}}, Mark: mark(msg.Time, msg.Data)}
		if msg.Header.Get(wire.HeaderPart) == "" {
			data, err := link.Whole(ctx, l.stream, msg.Header, msg.Data)
			if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
				return err
			}
			if delivery.Size, delivery.Fault = len(data), wire.Unmarshal(data, delivery.Entry); delivery.Fault != nil {
				delivery.Entry = &wire.Entry{Reply: delivery.Entry.Reply}
			}
		}
		select {
		case to <- delivery:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// Archive stores a chunk of finished runs, and returns its sequence.
func (l *Log) Archive(ctx context.Context, chunk []byte) (uint64, error) {
	return l.link.Store(ctx, l.link.Namespace.Archive(l.partition), s2.Encode(nil, chunk))
}

// Chunk returns what Archive stored, or nil if it is gone.
func (l *Log) Chunk(ctx context.Context, seq uint64) ([]byte, error) {
	last, err := l.archive.GetMsg(ctx, seq)
	var data []byte
	if err == nil {
		data, err = link.Whole(ctx, l.archive, last.Header, last.Data)
	}
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return s2.Decode(nil, data)
}
