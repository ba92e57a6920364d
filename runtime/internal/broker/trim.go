package broker

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
)

// A Margin says how much a stream keeps of what is no longer needed.
type Margin struct {
	Age   time.Duration
	Bytes int64
}

// leastAge is kept whatever its size, since a store that fails over is seconds behind.
const leastAge = time.Minute

// cut returns the first sequence to keep.
func (m Margin) cut(ctx context.Context, stream jetstream.Stream, subject string) (uint64, error) {
	info := stream.CachedInfo()
	byAge, err := firstSince(ctx, stream, subject, info.TimeStamp.Add(-m.Age))
	if err != nil || info.State.Bytes <= uint64(m.Bytes) {
		return byAge, err
	}
	// Messages differ in size, so each turn goes only part of the way.
	share := max(float64(m.Bytes)/float64(info.State.Bytes), 0.75)
	bySize := info.State.LastSeq + 1 - uint64(share*float64(info.State.Msgs))
	// A search makes the server load a block at each step, so it is left out where the cut is old enough.
	since := info.TimeStamp.Add(-min(leastAge, m.Age/10))
	if kept, err := next(ctx, stream, subject, bySize); err != nil || kept != nil && kept.Time.Before(since) {
		return max(byAge, bySize), err
	}
	recent, err := firstSince(ctx, stream, subject, since)
	return max(byAge, min(bySize, recent)), err
}

// purge removes what is before a sequence: on one subject, or with none, on all. It leaves a held stream alone.
func purge(ctx context.Context, stream jetstream.Stream, subject string, before uint64) error {
	if before <= max(stream.CachedInfo().State.FirstSeq, 1) || isHeld(stream.CachedInfo()) {
		return nil
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(before), jetstream.WithPurgeSubject(subject))
}

// Trim drops the entries before a position that are beyond the margin. It returns the broker's time.
func (l *Log) Trim(ctx context.Context, position uint64, margin Margin) (time.Time, error) {
	stream, info, err := inspect(ctx, l.link.JetStream, l.name)
	if err != nil {
		return time.Time{}, err
	}
	subject := l.link.Namespace.Log(l.partition)
	cut, err := margin.cut(ctx, stream, subject)
	cut = min(cut, position)
	if err != nil || cut <= info.State.FirstSeq {
		return info.TimeStamp, err
	}
	part, err := spareParts(ctx, stream, protocol.Parts(subject), cut)
	if err == nil && part < cut {
		err = purge(ctx, stream, subject, cut)
	}
	if err == nil {
		err = purge(ctx, stream, "", part)
	}
	return info.TimeStamp, err
}

// Window implements store.Window.
func (l *Log) Window(ctx context.Context) (begins, now time.Time, err error) {
	stream, info, err := inspect(ctx, l.link.JetStream, l.name)
	if err != nil {
		return begins, now, err
	}
	// Parts outlast the entries before them.
	first, err := next(ctx, stream, l.link.Namespace.Log(l.partition), 1)
	if first != nil {
		begins = first.Time
	}
	return begins, info.TimeStamp, err
}

// TrimArchive drops the chunks before oldest (0 if no run is left) that a replay of the log could not read either:
// those that were older than age when its first entry was stored.
func (l *Log) TrimArchive(ctx context.Context, oldest uint64, age time.Duration) error {
	_, log, err := inspect(ctx, l.link.JetStream, l.name)
	if err != nil {
		return err
	}
	archive, _, err := inspect(ctx, l.link.JetStream, l.link.Namespace.ArchiveStream())
	if err != nil {
		return err
	}
	subject := l.link.Namespace.Archive(l.partition)
	since := log.State.FirstTime.Add(-age)
	if oldest > 0 {
		if chunk, err := next(ctx, archive, subject, oldest); err != nil {
			return err
		} else if chunk != nil && chunk.Time.Before(since) {
			since = chunk.Time
		}
	}
	if err := purgeOlder(ctx, archive, subject, since); err != nil {
		return err
	}
	return purgeOlder(ctx, archive, protocol.Parts(subject), since.Add(-transport.PartsWindow))
}

func purgeOlder(ctx context.Context, stream jetstream.Stream, subject string, since time.Time) error {
	if first, err := next(ctx, stream, subject, 1); first == nil || !first.Time.Before(since) {
		return err
	}
	cut, err := firstSince(ctx, stream, subject, since)
	if err != nil {
		return err
	}
	return purge(ctx, stream, subject, cut)
}

// TrimStream drops the messages through a sequence that are beyond the margin.
func TrimStream(ctx context.Context, l *transport.Link, name string, through uint64, margin Margin) error {
	stream, _, err := inspect(ctx, l.JetStream, name)
	if err != nil {
		return err
	}
	cut, err := margin.cut(ctx, stream, ">")
	if err != nil {
		return err
	}
	cut = min(cut-1, through) + 1
	if name == l.Namespace.EventStream() {
		if cut, err = spareParts(ctx, stream, protocol.Parts(l.Namespace.LargeEvent()), cut); err != nil {
			return err
		}
	}
	return purge(ctx, stream, "", cut)
}

// spareParts moves a cut back to the first part that a message from the cut on, stored yet or not, could name.
func spareParts(ctx context.Context, stream jetstream.Stream, parts string, cut uint64) (uint64, error) {
	kept, err := next(ctx, stream, ">", cut)
	if err != nil {
		return 0, err
	}
	since := stream.CachedInfo().TimeStamp
	if kept != nil {
		since = kept.Time
	}
	part, err := firstSince(ctx, stream, parts, since.Add(-transport.PartsWindow))
	return min(cut, part), err
}
