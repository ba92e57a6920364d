package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/owner"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// maintain opens the servers that config names, with no scheduler, worker or listener, for the time of one job.
func maintain(ctx context.Context, config Config, job func(*Engine) error) error {
	config.NATSListen = ""
	config.NoScheduler = false
	config.Throwaway = false
	if config.usesFolder() && config.DataDir == "" {
		return errors.New("the data folder must be given")
	}
	e, err := open(ctx, config, (*Engine).openDataDir, (*Engine).connect, (*Engine).openStore, (*Engine).followBlobs)
	if err != nil {
		return err
	}
	return errors.Join(job(e), e.Close())
}

// requireFolder keeps a mistyped path from being taken for an empty installation.
func (c *Config) requireFolder() error {
	if _, err := os.Stat(c.DataDir); err != nil && c.NATS == "" {
		return fmt.Errorf("cannot use the data folder: %w", err)
	}
	return nil
}

// Backup writes a consistent copy of the store and the streams. Braid may be running only if both NATS and Redis
// are outside servers. The copy is then of the store alone, since the streams cannot all be copied at one moment.
func Backup(ctx context.Context, config Config, to io.Writer) error {
	if err := config.requireFolder(); err != nil {
		return err
	}
	return maintain(ctx, config, func(e *Engine) error {
		logs, err := e.openLogs(ctx)
		if errors.Is(err, broker.ErrWrongLog) {
			return fmt.Errorf("there is nothing to back up: the NATS server has no log of the namespace %q", e.Link().Namespace)
		} else if err != nil {
			return err
		}
		if paired, _ := logs[0].Store(); paired != e.storeName {
			return e.otherStore(paired)
		}
		return writeBackup(to, e.Link().Namespace, func(write func(piece) error) error {
			if err := e.saveStreams(ctx, write); err != nil {
				return err
			}
			return e.saveStore(ctx, write)
		})
	})
}

func (e *Engine) saveStreams(ctx context.Context, write func(piece) error) error {
	if err := e.requireNoScheduler(ctx); errors.Is(err, errScheduling) {
		e.config.Logger.Warn("Braid is running, so this backup holds the store, but not the log or the history of finished runs, which stay in NATS; for those, stop the schedulers")
		return nil
	} else if err != nil {
		return err
	}
	for _, name := range broker.StreamNames(e.Link().Namespace) {
		err := broker.SaveStream(ctx, e.link, name, func(snapshot *broker.Snapshot) error {
			described, err := json.Marshal(snapshot)
			return errors.Join(err, write(piece{Stream: described}))
		}, func(chunk []byte) error { return write(piece{Chunk: chunk}) })
		if err != nil {
			return fmt.Errorf("cannot copy the stream %s: %w", name, err)
		}
	}
	return e.requireNoScheduler(ctx)
}

// saveStore needs no one moment for all partitions: each is whole at its place in its log, which supplies the rest.
func (e *Engine) saveStore(ctx context.Context, write func(piece) error) error {
	for n := range protocol.Partitions {
		head, err := e.store.Dump(ctx, n, func(page scheduler.Changes) error {
			return write(piece{Partition: n, Put: page.Put, Add: page.Add})
		})
		if err == nil {
			err = write(piece{Partition: n, Head: head, Last: true})
		}
		if err != nil {
			return fmt.Errorf("cannot copy partition %d: %w", n, err)
		}
	}
	return nil
}

// Recover lets a store go on with a log that has lost its end or is gone, and rebuilds an
// empty store from a whole log. It changes nothing that is in order. No scheduler may be running.
func Recover(ctx context.Context, config Config) error {
	if err := config.requireFolder(); err != nil {
		return err
	}
	return maintain(ctx, config, func(e *Engine) error {
		for _, next := range []func(context.Context) error{e.requireNoScheduler, e.createStreams} {
			if err := next(ctx); err != nil {
				return err
			}
		}
		if err := owner.Recover(ctx, owner.Config{Link: e.link, Store: e.store, Logger: e.config.Logger, ID: "recover"}); err != nil {
			return err
		}
		return e.claimLog(ctx)
	})
}

// claimLog makes what was written to the store last, and names the store in the log.
func (e *Engine) claimLog(ctx context.Context) error {
	if _, err := e.store.Saved(ctx); err != nil {
		return err
	}
	log, err := broker.OpenLog(ctx, e.link, 0)
	if err != nil {
		return err
	}
	_, moves := log.BlobPlace()
	return errors.Join(log.SetStore(ctx, e.storeName), e.claimBlobs(ctx, log, moves))
}

var errScheduling = errors.New("a scheduler is running")

func (e *Engine) requireNoScheduler(ctx context.Context) error {
	if e.config.NATS == "" {
		return nil
	}
	presence, err := e.Link().Conn.SubscribeSync(e.Link().Namespace.Presence())
	if err != nil {
		return err
	}
	defer func() { _ = presence.Unsubscribe() }()
	const threeHeartbeats = 1500 * time.Millisecond
	listening, cancel := context.WithTimeout(ctx, threeHeartbeats)
	defer cancel()
	for {
		msg, err := presence.NextMsgWithContext(listening)
		if listening.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return err
		}
		var member wire.Member
		if protocol.Unmarshal(msg.Data, &member) == nil && member.Role == wire.RoleScheduler && !member.Leaving {
			return fmt.Errorf("%w (%s); stop all schedulers first", errScheduling, member.ID)
		}
	}
}
