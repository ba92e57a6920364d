package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/owner"
	"github.com/braidflow/braid/runtime/wire"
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
			return fmt.Errorf("a scheduler is running (%s); stop all schedulers first", member.ID)
		}
	}
}
