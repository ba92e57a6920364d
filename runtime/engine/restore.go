package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

// Restore reads a backup into the store and the NATS server that config names, which need not be of the
// kinds that it was made from. A log that is in use is never replaced: the store then catches up from it.
// Nothing is changed unless the whole backup is sound. No scheduler may be running.
func Restore(ctx context.Context, config Config, from io.Reader) error {
	file, release, err := rereadable(from)
	if err != nil {
		return err
	}
	defer release()
	return maintain(ctx, config, func(e *Engine) error {
		r := &restoring{Engine: e}
		if err := readBackup(file(), e.Link().Namespace, r.survey); err != nil {
			return err
		}
		if err := r.prepare(ctx); err != nil {
			return err
		}
		err := readBackup(file(), e.Link().Namespace, func(p *piece) error { return r.load(ctx, p) })
		if err == nil {
			err = r.endStreams(ctx)
		}
		if err != nil && r.newLog {
			// So that the next try finds the server as this one did.
			return errors.Join(err, broker.DeleteStreams(context.WithoutCancel(ctx), e.link))
		}
		if err != nil {
			return err
		}
		return r.finish(ctx)
	})
}

type restoring struct {
	*Engine
	heads      []store.Head
	cuts       []broker.Cut
	hasStreams bool
	// newLog says that the server has no log yet, so it gets the backup's.
	newLog bool

	// feed takes the chunks of the stream in hand.
	feed  func([]byte) error
	begun [protocol.Partitions]bool
}

func (r *restoring) survey(p *piece) error {
	r.hasStreams = r.hasStreams || p.Stream != nil
	r.cuts = append(r.cuts, p.Cuts...)
	if p.Last {
		r.heads = append(r.heads, p.Head)
	}
	return nil
}

// prepare refuses whatever would destroy data that the backup cannot give back.
func (r *restoring) prepare(ctx context.Context) (err error) {
	if len(r.heads) != protocol.Partitions {
		return errors.New("the backup is cut short")
	}
	if err := errors.Join(broker.CheckServer(r.Link().Conn), r.requireNoScheduler(ctx)); err != nil {
		return err
	}
	if r.newLog, err = r.streamsAreUnused(ctx); err != nil {
		return err
	}
	if !r.newLog {
		return r.checkLogs(ctx)
	}
	for n, theirs := range r.heads {
		head, err := r.store.Partition(n).Head(ctx)
		if err != nil {
			return err
		}
		if id := broker.LogOf(head); id != "" && (id != broker.LogOf(theirs) || head.Position > theirs.Position) {
			return errors.New("the store holds data that neither the backup nor the log has; restore into an empty store, or keep this one with `braid recover`")
		}
	}
	if !r.hasStreams {
		r.config.Logger.Warn("neither the backup nor the NATS server has the log; restore the streams too, or run `braid recover` to go on without them")
	}
	return broker.DeleteStreams(ctx, r.link)
}

func (r *restoring) streamsAreUnused(ctx context.Context) (bool, error) {
	for _, name := range broker.StreamNames(r.Link().Namespace) {
		stream, err := r.Link().JetStream.Stream(ctx, name)
		if !errors.Is(err, jetstream.ErrStreamNotFound) && (err != nil || stream.CachedInfo().State.LastSeq > 0) {
			return false, err
		}
	}
	return true, nil
}

func (r *restoring) checkLogs(ctx context.Context) error {
	logs, err := r.openLogs(ctx)
	if err != nil {
		return err
	}
	for n, log := range logs {
		if id := broker.LogOf(r.heads[n]); id != "" && id != log.ID() {
			return errors.New("the backup is of another log than the one in use here; restore it into an empty data folder or NATS server")
		}
		if err := log.Continues(ctx, r.heads[n]); err != nil {
			return fmt.Errorf("the log in use here cannot continue the backup, so nothing was changed: %w", err)
		}
	}
	return r.refuseForeign(ctx, logs)
}

func (r *restoring) load(ctx context.Context, p *piece) error {
	if p.Chunk == nil {
		if err := r.endStream(); err != nil {
			return err
		}
	}
	switch {
	case p.Stream != nil:
		return r.beginStream(ctx, p.Stream)
	case p.Chunk != nil:
		return r.feedStream(p.Chunk)
	case p.Object != "":
		return r.blobs.Put(ctx, p.Object, p.Data)
	case p.Cuts != nil:
		return nil
	}
	fill := filler{ctx, r.store.Partition(p.Partition)}
	if !r.begun[p.Partition] {
		if err := fill.begin(); err != nil {
			return err
		}
		r.begun[p.Partition] = true
	}
	return fill.add(scheduler.Changes{Put: p.Put, Add: p.Add})
}

func (r *restoring) beginStream(ctx context.Context, description []byte) error {
	if !r.newLog {
		return nil
	}
	var snapshot broker.Snapshot
	err := json.Unmarshal(description, &snapshot)
	if err == nil {
		r.feed, err = broker.LoadStream(ctx, r.link, snapshot, r.streamOptions())
	}
	return streamFault(err)
}

func (r *restoring) feedStream(chunk []byte) error {
	if r.feed == nil {
		return nil
	}
	return streamFault(r.feed(chunk))
}

func (r *restoring) endStream() error {
	err := r.feedStream(nil)
	r.feed = nil
	return err
}

func streamFault(err error) error {
	if err != nil {
		return fmt.Errorf("cannot restore a stream: %w", err)
	}
	return nil
}

// endStreams makes the restored logs end where they agree.
func (r *restoring) endStreams(ctx context.Context) error {
	if err := r.endStream(); err != nil || !r.newLog || len(r.cuts) != protocol.Partitions {
		return err
	}
	logs, err := r.openLogs(ctx)
	for n := 0; n < len(logs) && err == nil; n++ {
		err = logs[n].EndAt(ctx, r.cuts[n])
	}
	return err
}

// finish writes the heads last, so that no owner accepts a restore that was cut short.
func (r *restoring) finish(ctx context.Context) error {
	for n, head := range r.heads {
		if err := (filler{ctx, r.store.Partition(n)}).end(head); err != nil {
			return err
		}
	}
	if err := r.createStreams(ctx); err != nil {
		return err
	}
	return r.claimLog(ctx)
}
