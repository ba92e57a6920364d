package engine

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/runtime/internal/owner"
	"github.com/braidflow/braid/runtime/wire"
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

// Defaults of a Config.
const (
	DefaultRetention = 30 * 24 * time.Hour
	DefaultLogAge    = 24 * time.Hour
	DefaultLogBytes  = 2 << 30
)

// A Batch describes one commit of a partition.
type Batch = owner.Batch

// Config says where an engine keeps its data and what it runs. Its zero value is a throwaway engine.
type Config struct {
	// DataDir holds the embedded server's streams and the embedded store. With none, they are deleted on Close.
	DataDir string
	// ServeBackups lets Backup work from another process, for whoever can read DataDir. It listens on a loopback port.
	ServeBackups bool
	// Sync defaults to SyncAlways. It has no effect on an outside server, whose own sync_interval rules.
	Sync Sync
	// NATSListen is the host and port of the embedded server. With none, only this process can reach it.
	NATSListen string
	// NATSToken is what the embedded server demands of its clients, or what is shown to an outside one.
	// A NATSListen that is not loopback needs it.
	NATSToken string

	// NATS is the URL of an outside server, to use in place of the embedded one.
	NATS        string
	NATSOptions []nats.Option
	// NATSCredentials is the path of a .creds file for the outside server.
	NATSCredentials string
	// NATSTLS secures the connection to the outside server, or else the embedded listener.
	NATSTLS TLS
	// Replicas is the number of copies of each stream. It defaults to 3 on a cluster, and otherwise to 1.
	Replicas int
	// Redis is the URL of a server or Cluster node to use in place of the embedded store, or with
	// ?master_name=NAME that of a Sentinel. Each &addr=HOST:PORT adds a node or Sentinel.
	Redis string
	// RedisTLS applies to a rediss:// URL.
	RedisTLS TLS
	// Files is where schedulers keep files and large values: s3://BUCKET, or "jetstream". By default they are
	// with the log: in DataDir, or in JetStream on an outside server. S3 takes its settings from AWS's variables.
	Files string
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
	// NoSources leaves the event sources unread. A Throwaway engine never reads them: it would acknowledge messages, and then erase them.
	NoSources bool
	// Connections is the path of the file of named connections and event sources.
	Connections string
	// SourceFailed, if set, is called each time that an event source fails and will try again.
	SourceFailed func(connection, event string)
	// PublicURL is where services reach the HTTP API to report on a callback.
	PublicURL string

	// Retention is how long completed and cancelled runs, and refused events, stay readable. It defaults to 30 days.
	Retention time.Duration
	// A log keeps what has been applied until it is LogAge old (24 h) or exceeds LogBytes (2 GiB).
	// That is how far a store can be behind and still catch up.
	LogAge   time.Duration
	LogBytes int64

	// MaxValue is the size limit of one input, output or event, in bytes. It defaults to 32 MiB, which is the most.
	MaxValue int
	Logger   *zap.Logger
	// Observe, if set, is told of each commit. It is called concurrently, and holds up its partition.
	Observe func(Batch)
}

func (c *Config) complete() error {
	c.Sync = cmp.Or(c.Sync, SyncAlways)
	c.MaxValue = cmp.Or(c.MaxValue, wire.DefaultMaxValue)
	c.Logger = cmp.Or(c.Logger, zap.NewNop())
	c.Worker.Logger = cmp.Or(c.Worker.Logger, c.Logger)
	c.Retention = cmp.Or(c.Retention, DefaultRetention)
	c.LogAge = cmp.Or(c.LogAge, DefaultLogAge)
	c.LogBytes = cmp.Or(c.LogBytes, DefaultLogBytes)
	if c.Throwaway {
		c.Namespace = "throwaway-" + strings.ToLower(rand.Text()[:8])
	}
	switch {
	case c.Sync != SyncAlways && c.Sync != SyncInterval:
		return fmt.Errorf("sync is %q or %q, not %q", SyncAlways, SyncInterval, c.Sync)
	case c.MaxValue < 0 || c.MaxValue > wire.DefaultMaxValue:
		return fmt.Errorf("the limit of one value can be up to %d MiB", wire.DefaultMaxValue>>20)
	case c.Retention < 0 || c.LogAge < 0 || c.LogBytes < 0:
		return errors.New("the retention and the log's margins cannot be negative")
	case c.Replicas < 0 || c.Replicas > 5:
		return fmt.Errorf("a stream can have 1 to 5 replicas, not %d", c.Replicas)
	case c.Replicas > 1 && c.NATS == "":
		return errors.New("the embedded NATS server is one node; replicas need the URL of a cluster")
	case c.NoScheduler && c.NATS == "":
		return errors.New("a process with no scheduler needs the URL of the NATS server that the schedulers use")
	}
	return nil
}
