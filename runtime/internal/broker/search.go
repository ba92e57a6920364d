package broker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// secondThought is how long a node that has lost a stream's lead may go on answering for it.
const secondThought = 2 * time.Second

// askAgain is how long a read goes unanswered before it is sent once more. A cluster drops those that come during an election.
const askAgain = 500 * time.Millisecond

// read returns the first answer, or the first try's timeout. The earlier tries stay open, so a slow server is not given up on.
func read[T any](ctx context.Context, ask func(context.Context) (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for first := make(chan answer, 1); ; {
		go func() {
			value, err := ask(ctx)
			select {
			case first <- answer{value, err}:
			default:
			}
		}()
		select {
		case a := <-first:
			return a.value, a.err
		case <-time.After(askAgain):
		}
	}
}

// inspect reads a stream's state. Unlike Stream.Info it changes nothing in the handle, which goroutines share.
func inspect(ctx context.Context, js jetstream.JetStream, name string) (jetstream.Stream, *jetstream.StreamInfo, error) {
	stream, err := read(ctx, func(ctx context.Context) (jetstream.Stream, error) { return js.Stream(ctx, name) })
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the stream %s: %w", name, err)
	}
	info := stream.CachedInfo()
	if info.Cluster != nil && info.Cluster.Name != "" && info.Cluster.Leader == "" {
		return nil, nil, fmt.Errorf("the stream %s has no leader", name)
	}
	return stream, info, nil
}

// next returns the first message on a subject from a sequence on, or nil.
func next(ctx context.Context, stream jetstream.Stream, subject string, from uint64) (*Message, error) {
	msg, err := stream.GetMsg(ctx, max(from, 1), jetstream.WithGetMsgSubject(subject))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return msg, err
}

// firstSince returns the sequence of the first message on a subject that was not stored before a time, or the one after the last.
func firstSince(ctx context.Context, stream jetstream.Stream, subject string, since time.Time) (uint64, error) {
	state := stream.CachedInfo().State
	low, high := max(state.FirstSeq, 1), state.LastSeq+1
	found := high
	// Mostly it is the very first, so the search begins there.
	for probe := low; low < high; probe = low + (high-low)/2 {
		switch msg, err := next(ctx, stream, subject, probe); {
		case err != nil:
			return 0, err
		case msg == nil:
			high = probe
		case msg.Time.Before(since):
			low = msg.Sequence + 1
		default:
			high = probe
			found = min(found, msg.Sequence)
		}
	}
	return found, nil
}

// Resume opens a stream whose message at after was stored no later than a time, and returns
// where to go on. That is earlier than after if the stream was made anew, or has lost its end.
func Resume(ctx context.Context, js jetstream.JetStream, name string, after uint64, stored time.Time) (jetstream.Stream, uint64, error) {
	stream, from, err := resume(ctx, js, name, after, stored)
	if err == nil && from < after && pauseOnCluster(ctx, stream) {
		return resume(ctx, js, name, after, stored)
	}
	return stream, from, err
}

func resume(ctx context.Context, js jetstream.JetStream, name string, after uint64, stored time.Time) (jetstream.Stream, uint64, error) {
	stream, _, err := inspect(ctx, js, name)
	if err != nil || after == 0 {
		return stream, after, err
	}
	// The core keeps microseconds.
	since := stored.Add(time.Microsecond)
	if msg, err := next(ctx, stream, ">", after); err != nil || msg != nil && msg.Time.Before(since) {
		return stream, after, err
	}
	first, err := firstSince(ctx, stream, ">", since)
	return stream, min(after, first-1), err
}

// pauseOnCluster reports whether an alarming answer could have been a former leader's, and then waits until it could not.
func pauseOnCluster(ctx context.Context, stream jetstream.Stream) bool {
	if stream.CachedInfo().Config.Replicas <= 1 {
		return false
	}
	select {
	case <-time.After(secondThought):
	case <-ctx.Done():
	}
	return true
}

// confirmed reads data, and on a cluster reads again before it believes that some is gone.
func confirmed(ctx context.Context, stream jetstream.Stream, read func() ([]byte, error)) ([]byte, error) {
	data, err := read()
	if isGone(err) && pauseOnCluster(ctx, stream) {
		return read()
	}
	return data, err
}

func isGone(err error) bool {
	return errors.Is(err, jetstream.ErrMsgNotFound) || errors.Is(err, jetstream.ErrStreamNotFound)
}
