// Package engine runs Braid inside a Go program. With a zero Config it needs nothing else:
// the real NATS server and a store are linked in.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/compile"
	"github.com/braidflow/braid/runtime/internal/disk"
	"github.com/braidflow/braid/runtime/internal/owner"
	"github.com/braidflow/braid/runtime/internal/store"
)

// An Engine is a running Braid. It is a client of itself.
type Engine struct {
	*client.Client
	// NATSURL is where workers and clients in other processes connect. It is empty if nothing listens.
	NATSURL string

	config     Config
	link       *transport.Link
	blobs      blob.Store
	blobPlace  string
	store      store.Store
	storeName  string
	supervisor *owner.Supervisor
	// stops are called last first.
	stops     []func() error
	closeOnce sync.Once
	closeErr  error
	failed    chan error
}

// Start returns once every partition is being scheduled. Its context bounds only the start.
func Start(ctx context.Context, config Config) (*Engine, error) {
	return open(ctx, config, (*Engine).openDataDir, (*Engine).connect, (*Engine).schedule, (*Engine).work)
}

func open(ctx context.Context, config Config, steps ...func(*Engine, context.Context) error) (*Engine, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	e := &Engine{config: config, NATSURL: config.NATS, failed: make(chan error, 1)}
	for _, step := range steps {
		if err := step(e, ctx); err != nil {
			_ = e.Close() // the first error is the one that matters
			return nil, err
		}
	}
	return e, nil
}

// Failed yields the fault that stopped the engine, which then needs an operator.
func (e *Engine) Failed() <-chan error { return e.failed }

// Ready reports whether every partition is being scheduled, here or elsewhere, and none is stuck or far behind.
func (e *Engine) Ready() bool {
	link := (*transport.Link)(e.Link())
	return link.Conn.IsConnected() && link.Stalled() == nil && (e.supervisor == nil || e.supervisor.Ready())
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
			select {
			case e.failed <- err:
			default:
			}
		}
		done <- err
	}()
	e.onClose(func() error { cancel(); return <-done })
}

func (e *Engine) schedule(ctx context.Context) error {
	c := &e.config
	if c.NoScheduler {
		return nil
	}
	if err := e.openStore(ctx); err != nil {
		return err
	}
	if c.Throwaway {
		e.onClose(e.erase)
	}
	steps := []func(context.Context) error{e.createStreams, e.pair, e.pairBlobs, e.serveCompiler, e.serveFiles, e.serveBackups}
	for _, next := range steps {
		if err := next(ctx); err != nil {
			return err
		}
	}
	if c.NATS != "" {
		c.Logger.Info("--sync has no effect on an outside NATS server: the log outlives a power cut only if that server has `sync_interval: always`, or if most of its replicas keep their power")
	}
	host, _ := os.Hostname() // the id is only a label, and the random part makes it unique
	config := owner.Config{
		Link: e.link, Store: e.store, Logger: c.Logger, ID: host + "-" + strings.ToLower(rand.Text()[:8]),
		MaxValue: c.MaxValue, Retention: c.Retention, Margin: broker.Margin{Age: c.LogAge, Bytes: c.LogBytes},
		Streams: e.streamOptions(), Alone: c.NATS == "", Observe: c.Observe, Files: e.fileStore(),
	}
	if c.usesFolder() {
		config.Room = func() error { return disk.Room(c.DataDir) }
	}
	e.supervisor = owner.New(config)
	e.background(e.supervisor.Run)
	poll := time.NewTicker(2 * time.Millisecond)
	defer poll.Stop()
	for !e.supervisor.Settled() {
		select {
		case <-poll.C:
		case err := <-e.failed:
			return err
		case <-ctx.Done():
			return fmt.Errorf("%s: %w", cmp.Or(e.supervisor.Trouble(), "the partitions were not ready in time"), ctx.Err())
		}
	}
	return nil
}

func (e *Engine) serveCompiler(context.Context) error {
	stop, err := compile.Serve(e.link, load.Flows, e.config.Logger)
	if err != nil {
		return err
	}
	e.onClose(func() error {
		stop()
		return nil
	})
	return nil
}

func (e *Engine) erase() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), transport.Patience)
	defer cancel()
	for n := range protocol.Partitions {
		err = errors.Join(err, e.store.Partition(n).Erase(ctx))
	}
	return errors.Join(err, e.eraseBlobs(ctx), broker.DeleteStreams(ctx, e.link))
}
