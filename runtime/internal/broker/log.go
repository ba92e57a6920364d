package broker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/scheduler"
)

// A Log is one partition's log, and its part of the archive.
type Log struct {
	link            *transport.Link
	partition       int
	name, id        string
	stream, archive jetstream.Stream
	void            []span
	// Ahead is how far this process's clock is ahead of the broker's.
	Ahead time.Duration
}

// OpenLog finds a partition's streams.
func OpenLog(ctx context.Context, l *transport.Link, partition int) (*Log, error) {
	name := l.Namespace.LogStream(partition)
	stream, info, err := inspect(ctx, l.JetStream, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, fmt.Errorf("%w: the stream %s is gone; "+
			"restore it, or run `braid recover` to go on from what the store holds", ErrWrongLog, name)
	} else if err != nil {
		return nil, err
	}
	log := &Log{link: l, partition: partition, name: name, id: info.Config.Metadata[idKey], stream: stream}
	log.Ahead = time.Since(info.TimeStamp)
	if log.void, err = readVoid(info.Config.Metadata); err != nil {
		return nil, fmt.Errorf("the metadata of the stream %s is damaged: %w", name, err)
	}
	log.archive, _, err = inspect(ctx, l.JetStream, l.Namespace.ArchiveStream())
	return log, err
}

// Begin is the sequence of the first entry that the log held when it was opened.
func (l *Log) Begin() uint64 { return l.stream.CachedInfo().State.FirstSeq }

// End is the sequence of the last entry that the log held when it was opened.
func (l *Log) End() uint64 { return l.stream.CachedInfo().State.LastSeq }

// Append stores an entry, and does not wait for it to be applied.
func (l *Log) Append(ctx context.Context, entry *protocol.Entry) (uint64, error) {
	data, err := protocol.Marshal(entry)
	if err != nil {
		return 0, err
	}
	return l.link.Store(ctx, l.link.Namespace.Log(l.partition), data)
}

// Drop sends a small entry that may be lost.
func (l *Log) Drop(entry *protocol.Entry) {
	if data, err := protocol.Marshal(entry); err == nil {
		_ = l.link.Conn.Publish(l.link.Namespace.Log(l.partition), data)
	}
}

// Follow delivers the entries after a position, without a gap, until ctx ends or it fails.
func (l *Log) Follow(ctx context.Context, position uint64, to chan<- ledger.Delivery) error {
	held := &heldParts{Stream: l.stream, parts: map[uint64]*Message{}}
	return Follow(ctx, l.link.Conn, l.stream, position, func(msg Message) error {
		if msg.Sequence != position+1 {
			return l.wrong(position, trimmed)
		}
		position++
		held.notice(&msg)
		delivery, err := l.read(ctx, held, &msg)
		if err != nil {
			return err
		}
		return Pass(ctx, to, delivery, delivery.Size)
	})
}

// read gives an empty entry for a message that is void, or only a part of a later one.
func (l *Log) read(ctx context.Context, stream jetstream.Stream, msg *Message) (ledger.Delivery, error) {
	logged := scheduler.Logged{Seq: msg.Sequence, Time: msg.Time, Entry: &protocol.Entry{}}
	delivery := ledger.Delivery{Logged: logged, Mark: mark(l.id, msg)}
	if isPart(msg) || l.isVoid(msg.Sequence) {
		return delivery, nil
	}
	data, err := whole(ctx, stream, msg)
	if err != nil {
		return delivery, err
	}
	delivery.Size = len(data)
	delivery.Fault = readEntry(data, delivery.Entry)
	if delivery.Fault != nil {
		delivery.Entry = &protocol.Entry{Reply: delivery.Entry.Reply}
	}
	return delivery, nil
}

// readEntry refuses what would overflow the stack, and so stop every scheduler that read it.
func readEntry(data []byte, entry *protocol.Entry) error {
	if err := jsonvalue.CheckReadable(data); err != nil {
		return err
	}
	return protocol.Unmarshal(data, entry)
}

// whole returns the data that a message ends, or nil if a part is gone.
func whole(ctx context.Context, stream jetstream.Stream, last *Message) ([]byte, error) {
	data, err := confirmed(ctx, stream, func() ([]byte, error) { return transport.Whole(ctx, stream, last) })
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return data, err
}

// Archive stores a chunk of finished runs, and returns its sequence.
func (l *Log) Archive(ctx context.Context, chunk []byte) (uint64, error) {
	return l.link.Store(ctx, l.link.Namespace.Archive(l.partition), s2.Encode(nil, chunk))
}

// Chunk returns what Archive stored, or nil if it is gone.
func (l *Log) Chunk(ctx context.Context, seq uint64) ([]byte, error) {
	subject := l.link.Namespace.Archive(l.partition)
	last, err := next(ctx, l.archive, subject, seq)
	if err == nil && last == nil && pauseOnCluster(ctx, l.archive) {
		last, err = next(ctx, l.archive, subject, seq)
	}
	if last == nil || last.Sequence != seq {
		return nil, err
	}
	data, err := whole(ctx, l.archive, last)
	if data == nil {
		return nil, err
	}
	return s2.Decode(nil, data)
}
