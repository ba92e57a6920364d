package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/runtime/internal/store"
)

// ErrWrongLog means that the log cannot continue the store. Nothing is scheduled until an operator acts.
var ErrWrongLog = errors.New("the store and the log do not belong together")

// Keys of a log's metadata.
const (
	// idKey tells a log from every other. Each mark begins with it.
	idKey = "braid.id"
	// recoveredKey is set on a log that alone cannot rebuild its store.
	recoveredKey = "braid.recovered"
	// storeKey, on the first log, names the store that the logs are used with.
	storeKey = "braid.store"
	// blobsKey, on the first log, says how often the place of files and large values has changed, and names it.
	blobsKey = "braid.blobs"
)

// Unfinished is the mark of a partition that is being filled from a copy.
const Unfinished = "unfinished"

func newID() string { return strings.ToLower(rand.Text()[:10]) }

// A mark is "LOG:TIME-CHECKSUM".
func mark(log string, msg *Message) string {
	var buffer [48]byte
	text := strconv.AppendInt(append(append(buffer[:0], log...), ':'), msg.Time.UnixNano(), 36)
	return string(strconv.AppendUint(append(text, '-'), uint64(crc32.ChecksumIEEE(msg.Data)), 36))
}

// LogOf returns the id of the log that a head was reached by. It is empty if the partition holds nothing of worth.
func LogOf(head store.Head) string {
	if id, _, ok := strings.Cut(head.Mark, ":"); ok {
		return id
	}
	return ""
}

// ID tells this log from every other.
func (l *Log) ID() string { return l.id }

func (l *Log) wrong(position uint64, format string, args ...any) error {
	cause := fmt.Sprintf(format, args...)
	return fmt.Errorf("%w: partition %d of the store is at entry %d, and %s", ErrWrongLog, l.partition, position, cause)
}

const (
	lostEnd = "it has lost its end, as a power cut can cause; " +
		"run `braid recover` with the same settings to go on from what the store holds"
	trimmed = "the log no longer holds what follows; " +
		"run `braid restore` with a later backup, or start Braid on the store that it last used"
)

// Continues checks that the log holds the entry that the store ends with, and those that follow it.
func (l *Log) Continues(ctx context.Context, head store.Head) error {
	stream, info, err := inspect(ctx, l.link.JetStream, l.name)
	if err != nil {
		return err
	}
	switch state := info.State; {
	case head.Mark == Unfinished:
		return fmt.Errorf("%w: a restore of partition %d did not finish; run `braid restore` again", ErrWrongLog, l.partition)
	case head.Mark == "" && info.Config.Metadata[recoveredKey] != "":
		return l.wrong(0, "the log was recovered, so it cannot rebuild an empty store; run `braid restore` with a backup made since then")
	case head.Mark != "" && LogOf(head) != l.id:
		return l.wrong(head.Position, "it was written from another log. "+
			"Schedulers that share a Redis must share one NATS server (--nats), "+
			"and separate installations need their own --namespace. Only if that other log is gone for good, run `braid recover`")
	case state.LastSeq < head.Position:
		return l.wrong(head.Position, "the log ends at %d: %s", state.LastSeq, lostEnd)
	case state.FirstSeq > head.Position+1:
		return l.wrong(head.Position, trimmed)
	case state.FirstSeq > head.Position, head.Position == 0:
		return nil
	}
	switch last, err := stream.GetMsg(ctx, head.Position); {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return l.wrong(head.Position, trimmed)
	case err != nil:
		return err
	case mark(l.id, last) != head.Mark:
		return l.wrong(head.Position, "the log has a different entry there: %s", lostEnd)
	}
	return nil
}

// Adopt makes the log the continuation of a store that is ahead of it, or whose own log is gone, and
// returns the head that the store must then have. The log gets a new id, so that older backups, whose
// replay would lack the lost entries, are refused.
func (l *Log) Adopt(ctx context.Context, head store.Head) (store.Head, error) {
	stream, info, err := inspect(ctx, l.link.JetStream, l.name)
	if err != nil {
		return head, err
	}
	_, stamp, _ := strings.Cut(head.Mark, ":")
	stamp, _, _ = strings.Cut(stamp, "-")
	nanos, err := strconv.ParseInt(stamp, 36, 64)
	if err != nil {
		return head, fmt.Errorf("partition %d of the store is empty or half restored, "+
			"so there is nothing to go on from; run `braid restore`", l.partition)
	}
	// What was stored after the store's last entry is new to it, whatever its sequence.
	first, err := firstSince(ctx, stream, ">", time.Unix(0, nanos+1))
	if err != nil {
		return head, err
	}
	last, err := next(ctx, stream, ">", first-1)
	if err != nil {
		return head, err
	}
	if first == 1 {
		last = &Message{Time: time.Unix(0, nanos)}
	} else if last == nil || last.Sequence != first-1 {
		return head, fmt.Errorf("partition %d of the store is behind the log and not ahead of it, and %s", l.partition, trimmed)
	}
	l.id = newID()
	err = l.label(ctx, info.Config, map[string]string{idKey: l.id, recoveredKey: info.TimeStamp.UTC().Format(time.RFC3339)})
	return store.Head{Position: first - 1, Mark: mark(l.id, last)}, err
}

func (l *Log) label(ctx context.Context, config jetstream.StreamConfig, labels map[string]string) error {
	metadata := map[string]string{}
	maps.Copy(metadata, config.Metadata)
	maps.Copy(metadata, labels)
	config.Metadata = metadata
	_, err := l.link.JetStream.UpdateStream(ctx, config)
	return err
}

// Store names the store that the logs are used with, and says whether this log has ever held an entry.
func (l *Log) Store() (name string, used bool) {
	info := l.stream.CachedInfo()
	return info.Config.Metadata[storeKey], info.State.LastSeq > 0
}

// SetStore changes what Store returns for a log that is opened later.
func (l *Log) SetStore(ctx context.Context, name string) error { return l.set(ctx, storeKey, name) }

// BlobPlace names where files and large values are kept, if that is settled, and counts how often it has changed.
func (l *Log) BlobPlace() (place string, moves int) {
	count, place, _ := strings.Cut(l.stream.CachedInfo().Config.Metadata[blobsKey], " ")
	moves, _ = strconv.Atoi(count) // none is 0
	return place, moves
}

// SetBlobPlace changes what BlobPlace returns for a log that is opened later.
func (l *Log) SetBlobPlace(ctx context.Context, place string, moves int) error {
	return l.set(ctx, blobsKey, strconv.Itoa(moves)+" "+place)
}

func (l *Log) set(ctx context.Context, key, value string) error {
	_, info, err := inspect(ctx, l.link.JetStream, l.name)
	if err != nil || info.Config.Metadata[key] == value {
		return err
	}
	return l.label(ctx, info.Config, map[string]string{key: value})
}
