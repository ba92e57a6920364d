package engine

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/runtime/internal/owner"
	"github.com/braidflow/braid/scheduler"
)

// Sync says when the embedded NATS server fsyncs the log.
type Sync string

// The modes.
const (
	// SyncAlways fsyncs before any acknowledgement, so that a power cut loses nothing.
	SyncAlways Sync = "always"
	// SyncInterval fsyncs every second. It survives a kill, but not a power cut.
	SyncInterval Sync = "interval"
)

// A Batch describes one commit of a partition.
type Batch = owner.Batch

// Config says where an engine keeps its data and what it runs. Its zero value is a throwaway engine.
type Config struct {
	// DataDir holds the embedded server's streams and the embedded store. With none, they are deleted on Close.
	DataDir string
	// Sync defaults to SyncAlways.
	Sync Sync
	// NATSListen is the host and port of the embedded server. With none, only this process can reach it.
	NATSListen string

	// NATS is the URL of an outside server, to use in place of the embedded one.
	NATS        string
	NATSOptions []nats.Option
	// Replicas is the number of copies of each stream that is created.
	Replicas int
	// Redis is the URL of a server to use in place of the embedded store.
	Redis string
	// Namespace replaces "braid" in subjects, streams and keys.
	Namespace string

	// Throwaway uses a namespace of its own, and erases it from outside servers on Close.
	Throwaway bool

	// NoScheduler leaves the partitions to other processes.
	NoScheduler bool
	// Executors run in this process, by type, each with Slots tasks at once.
	Executors map[string]executors.Executor
	Slots     int
	Worker    executors.Config
	// NoBuiltins leaves http and mq tasks, and the event sources, to other processes.
	NoBuiltins bool
	// Connections is the path of the file of named connections and event sources.
	Connections string
	// PublicURL is where services reach the HTTP API to report on a callback.
	PublicURL string

	// MaxValue is the size limit of one input, output or event, in bytes. It defaults to 512 KiB.
	MaxValue int
	Logger   *zap.Logger
	// Observe, if set, is told of each commit. It is called concurrently, and holds up its partition.
	Observe func(Batch)
}

func (c *Config) complete() error {
	c.Sync, c.MaxValue, c.Logger = cmp.Or(c.Sync, SyncAlways), cmp.Or(c.MaxValue, scheduler.DefaultMaxValue), cmp.Or(c.Logger, zap.NewNop())
	c.Worker.Logger = cmp.Or(c.Worker.Logger, c.Logger)
	if c.Throwaway {
		c.Namespace = "throwaway-" + strings.ToLower(rand.Text()[:8])
	}
	switch {
	case c.Sync != SyncAlways && c.Sync != SyncInterval:
		return fmt.Errorf("sync is %q or %q, not %q", SyncAlways, SyncInterval, c.Sync)
	case c.MaxValue < 0 || c.MaxValue > expression.MaxAssembled:
		return fmt.Errorf("the limit of one value can be up to %d MiB", expression.MaxAssembled>>20)
	case c.NoScheduler && c.NATS == "":
		return errors.New("a process with no scheduler needs the URL of the NATS server that the schedulers use")
	}
	return nil
}
