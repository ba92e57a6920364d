package owner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/filestore"
	"github.com/braidflow/braid/scheduler"
)

const (
	// A file that nothing holds stays for the retention within these bounds, and for the replay window.
	leastFileGrace = 30 * time.Second
	mostFileGrace  = 24 * time.Hour
	// The bounds of the pause between two sweeps of files.
	leastFilePause = 250 * time.Millisecond
	mostFilePause  = 15 * time.Minute
)

// sweepFiles does that for the whole installation, and for at most a tenth of the time.
func (o *owner) sweepFiles(ctx context.Context) {
	s := o.supervisor
	grace := max(s.Margin.Age, min(s.Retention, mostFileGrace), leastFileGrace)
	sweeper := &filestore.Sweeper{Store: s.Files, Grace: grace, Holders: s.showHolders}
	// No run comes and goes between two sweeps.
	interval := max(min(s.Retention/4, mostFilePause), leastFilePause)
	for pause := interval; backoff.Sleep(ctx, pause); {
		began := time.Now()
		err := sweeper.Sweep(ctx, began)
		if err != nil && ctx.Err() == nil && !errors.Is(err, broker.ErrHeld) {
			o.logger.Warn("unused files were not removed; the next turn tries again", zap.Error(err))
		}
		pause = max(interval, 9*time.Since(began))
	}
}

// showHolders goes the way that data does, from events through the logs into the store, so that none slips past.
func (s *Supervisor) showHolders(ctx context.Context, show func([]byte)) error {
	// A backup may hold any file.
	if err := broker.CheckHold(ctx, s.Link); err != nil {
		return err
	}
	if err := s.showUnrouted(ctx, show); err != nil {
		return err
	}
	for n := range protocol.Partitions {
		if err := s.showRecords(ctx, n, show); err != nil {
			return fmt.Errorf("partition %d: %w", n, err)
		}
	}
	return nil
}

// showUnrouted reads events, and does not wait for them: none is routed while the disk is full, which a sweep may end.
func (s *Supervisor) showUnrouted(ctx context.Context, show func([]byte)) error {
	cursors := map[string]uint64{}
	for n := range protocol.Partitions {
		answer, err := s.Link.Ask(ctx, n, &protocol.Query{Cursors: true})
		if err != nil {
			return fmt.Errorf("partition %d: %w", n, err)
		}
		for stream, after := range answer.Cursors {
			if least, known := cursors[stream]; !known || after < least {
				cursors[stream] = after
			}
		}
	}
	for stream, after := range cursors {
		if err := broker.ShowEvents(ctx, s.Link, stream, after, show); err != nil {
			return err
		}
	}
	return nil
}

// showRecords first lets the store catch up with all that the log holds now.
func (s *Supervisor) showRecords(ctx context.Context, n int, show func([]byte)) error {
	log, err := broker.OpenLog(ctx, s.Link, n)
	if err != nil {
		return err
	}
	pauses := backoff.Backoff{First: time.Millisecond, Last: time.Second}
	for began := time.Now(); ; pauses.Wait(ctx) {
		err = s.checkApplied(ctx, n, log.End())
		if !errors.Is(err, errBehind) || ctx.Err() != nil || time.Since(began) > transport.Patience {
			break
		}
	}
	if err != nil {
		return err
	}
	err = s.Store.Records(ctx, n, func(page scheduler.Changes) error {
		for _, record := range page.Put {
			show(record.Value)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	// The store may have gone back meanwhile.
	return s.checkApplied(ctx, n, log.End())
}

var errBehind = errors.New("the store is behind the log")

func (s *Supervisor) checkApplied(ctx context.Context, n int, position uint64) error {
	head, err := s.Store.Partition(n).Head(ctx)
	if err == nil && head.Position < position {
		return errBehind
	}
	return err
}

// cursors answers protocol.Query.Cursors.
func (o *owner) cursors() (*protocol.Answer, error) {
	feeds, err := o.ledger.Feeds()
	answer := &protocol.Answer{Cursors: map[string]uint64{}}
	for _, feed := range feeds {
		if feed.Stream == "" {
			feed.Stream = o.link.Namespace.EventStream()
			feed.After = max(feed.After, o.routing.seen.Load())
		}
		answer.Cursors[feed.Stream] = feed.After
	}
	return answer, err
}
