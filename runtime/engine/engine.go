// Package engine runs Braid inside a Go program. With a zero Config it needs nothing else:
// the real NATS server and a store are linked in.
package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/owner"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/internal/store/pebblestore"
	"github.com/braidflow/braid/runtime/internal/store/redisstore"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// An Engine is a running Braid. It is a client of itself.
type Engine struct {
	*client.Client
	// NATSURL is where workers and clients in other processes connect. It is empty if nothing listens.
	NATSURL string

	config     Config
	supervisor *owner.Supervisor
	// stops are called last first.
	stops     []func() error
	closeOnce sync.Once
	closeErr  error
	failed    chan error
}

// Start returns once every partition is being scheduled. Its context bounds only the start.
func Start(ctx context.Context, config Config) (_ *Engine, err error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	e := &Engine{config: config, NATSURL: config.NATS, failed: make(chan error, 2)}
	defer func() {
		if err != nil {
			_ = e.Close() // the first error is the one that matters
		}
	}()
	for _, next := range []func(context.Context) error{e.openDataDir, e.connect, e.schedule, e.work} {
		if err := next(ctx); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// Failed yields the fault that stopped the engine, which then needs an operator.
func (e *Engine) Failed() <-chan error { return e.failed }

// Ready reports whether every partition is being scheduled, here or elsewhere.
func (e *Engine) Ready() bool {
	return e.Link().Conn.IsConnected() && (e.supervisor == nil || e.supervisor.Ready())
}

// Close drains the executors, hands the partitions over, and stops.
func (e *Engine) Close() error {
	e.closeOnce.Do(func() {
		for _, stop := range slices.Backward(e.stops) {
			e.closeErr = errors.Join(e.closeErr, stop())
		}
	})
	return e.closeErr
}

func (e *Engine) onClose(stop func() error) { e.stops = append(e.stops, stop) }

// background runs a role until the engine closes.
func (e *Engine) background(run func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		err := run(ctx)
		if err != nil && ctx.Err() == nil {
			e.failed <- err
		}
		done <- err
	}()
	e.onClose(func() error { cancel(); return <-done })
}

func (e *Engine) openDataDir(context.Context) (err error) {
	c := &e.config
	if c.NATS != "" && (c.Redis != "" || c.NoScheduler) {
		return nil
	}
	if c.DataDir == "" {
		if c.DataDir, err = os.MkdirTemp("", "braid-"); err != nil {
			return err
		}
		e.onClose(func() error { return os.RemoveAll(c.DataDir) })
	}
	if err := os.MkdirAll(c.DataDir, 0o700); err != nil {
		return fmt.Errorf("cannot make the data folder: %w", err)
	}
	// The NATS server does not lock its folder.
	lock := flock.New(filepath.Join(c.DataDir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("cannot lock the data folder: %w", err)
	} else if !locked {
		return fmt.Errorf("another Braid is using the data folder %s", c.DataDir)
	}
	e.onClose(lock.Close)
	return nil
}

func (e *Engine) connect(context.Context) error {
	c := &e.config
	options := c.NATSOptions
	if c.NATS == "" {
		server, err := broker.StartServer(broker.ServerOptions{
			Dir: filepath.Join(c.DataDir, "nats"), Listen: c.NATSListen, SyncAlways: c.Sync == SyncAlways, Logger: c.Logger,
		})
		if err != nil {
			return err
		}
		e.onClose(func() error { server.Shutdown(); server.WaitForShutdown(); return nil })
		// A connection within the process cannot be cut, so it needs no pings to find out.
		if options = []nats.Option{nats.InProcessServer(server), nats.PingInterval(time.Hour)}; c.NATSListen != "" {
			e.NATSURL = server.ClientURL()
		}
	}
	l, err := link.Dial(c.NATS, c.Namespace, options...)
	if err != nil {
		return err
	}
	e.Client = client.New(l)
	e.onClose(func() error { l.Close(); return nil })
	return nil
}

func (e *Engine) openStore(ctx context.Context) (store.Store, error) {
	if c := &e.config; c.Redis != "" {
		return redisstore.Open(ctx, c.Redis, e.Link().Namespace)
	}
	return pebblestore.Open(filepath.Join(e.config.DataDir, "store", string(e.Link().Namespace)), e.config.Logger)
}

func (e *Engine) schedule(ctx context.Context) error {
	c := &e.config
	if c.NoScheduler {
		return nil
	}
	state, err := e.openStore(ctx)
	if err != nil {
		return err
	}
	if e.onClose(state.Close); c.Throwaway {
		e.onClose(func() error { return e.erase(state) })
	}
	if err := broker.CreateStreams(ctx, e.Link(), broker.StreamOptions{Replicas: c.Replicas, Embedded: c.NATS == ""}); err != nil {
		return err
	}
	host, _ := os.Hostname() // the id is only a label, and the random part makes it unique
	e.supervisor = owner.New(owner.Config{
		Link: e.Link(), Store: state, Logger: c.Logger, ID: host + "-" + strings.ToLower(rand.Text()[:8]),
		MaxValue: c.MaxValue, Alone: c.NATS == "", Observe: c.Observe,
	})
	e.background(e.supervisor.Run)
	poll := time.NewTicker(2 * time.Millisecond)
	defer poll.Stop()
	for !e.supervisor.Settled() {
		select {
		case <-poll.C:
		case err := <-e.failed:
			return err
		case <-ctx.Done():
			return fmt.Errorf("the partitions were not ready in time: %w", ctx.Err())
		}
	}
	return nil
}

func (e *Engine) erase(state store.Store) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), link.Patience)
	defer cancel()
	for n := range wire.Partitions {
		err = errors.Join(err, state.Partition(n).Erase(ctx))
	}
	return errors.Join(err, broker.DeleteStreams(ctx, e.Link()))
}
