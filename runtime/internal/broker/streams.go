// Package broker is the scheduler's side of JetStream: its streams, and the server that Braid embeds.
package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
)

// LifecycleMargin is how much of the lifecycle events is kept for consumers that are behind.
// Its size is not the stream's max_bytes, which the server would set aside in advance.
var LifecycleMargin = Margin{Age: 24 * time.Hour, Bytes: 1 << 30}

const (
	clusterReplicas = 3
	// A cluster that is starting or electing is given setUpPatience, and asked again after askPatience.
	setUpPatience = time.Minute
	askPatience   = 3 * time.Second
)

// StreamOptions apply when a stream is created.
type StreamOptions struct {
	// Replicas defaults to 3 on a cluster, and otherwise to 1.
	Replicas int
	// Embedded says that the server is Braid's own, whose settings are known.
	Embedded bool
	// Store names the store that new logs are for.
	Store string
}

// StreamNames lists the streams that every installation has.
func StreamNames(n protocol.Namespace) (names []string) {
	for partition := range protocol.Partitions {
		names = append(names, n.LogStream(partition))
	}
	return append(names, n.ArchiveStream(), n.EventStream(), n.LifecycleStream())
}

func (o StreamOptions) config(l *transport.Link, name string) jetstream.StreamConfig {
	n := l.Namespace
	config := jetstream.StreamConfig{Name: name, Storage: jetstream.FileStorage, Replicas: o.Replicas, Discard: jetstream.DiscardNew}
	if o.Replicas == 0 {
		config.Replicas = 1
		if l.Conn.ConnectedClusterName() != "" {
			config.Replicas = clusterReplicas
		}
	}
	switch name {
	case n.LifecycleStream():
		config.Subjects = []string{string(n) + ".runs.>"}
		config.MaxAge = LifecycleMargin.Age
		config.Discard = jetstream.DiscardOld
		if o.Embedded {
			// The outbox keeps its rows until the server's periodic sync has passed, so these need no fsync each.
			config.PersistMode = jetstream.AsyncPersistMode
		}
	case n.EventStream():
		config.Subjects = []string{n.Event(">")}
	case n.BlobStream():
		config.Subjects = []string{n.Blob(">")}
	case n.ArchiveStream():
		config.Subjects = []string{string(n) + ".archive.*", protocol.Parts(string(n) + ".archive.*")}
	default:
		partition := slices.Index(StreamNames(n), name)
		config.Subjects = []string{n.Log(partition), protocol.Parts(n.Log(partition))}
		config.Metadata = map[string]string{idKey: newID()}
		if partition == 0 {
			config.Metadata[storeKey] = o.Store
		}
	}
	return config
}

// CreateStreams makes those of StreamNames and more that do not exist yet, and refuses a server or stream that
// could lose data. Several processes may call it at once.
func CreateStreams(ctx context.Context, l *transport.Link, options StreamOptions, more ...string) error {
	if err := CheckServer(l.Conn); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, setUpPatience)
	defer cancel()
	for _, name := range append(StreamNames(l.Namespace), more...) {
		if err := CreateStream(ctx, l, name, options); err != nil {
			return err
		}
	}
	return nil
}

// CreateStream makes or checks one of the namespace's streams.
func CreateStream(ctx context.Context, l *transport.Link, name string, options StreamOptions) error {
	const pause = 200 * time.Millisecond
	for wanted := options.config(l, name); ; {
		asking, cancel := context.WithTimeout(ctx, askPatience)
		stream, err := findOrCreate(asking, l.JetStream, wanted, options.Replicas == 0)
		cancel()
		// A leaf node has a cluster's name even if it is the only server.
		if options.Replicas == 0 && wanted.Replicas > 1 && errors.Is(err, errNotClustered) {
			wanted.Replicas = 1
			continue
		}
		if err == nil {
			return checkStream(stream.CachedInfo().Config, wanted)
		}
		if refusal := explain(l.Conn, wanted, err); refusal != nil {
			return refusal
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fmt.Errorf("cannot set up the stream %s with %d replicas; "+
				"JetStream must be running on that many nodes, or --replicas be lower: %w", name, wanted.Replicas, err)
		}
	}
}

var errNotClustered = &jetstream.APIError{ErrorCode: 10074}

// findOrCreate fails with errNotClustered if the server cannot have the replicas wanted. Where their number is
// only a guess, it finds that out also for a stream that exists.
func findOrCreate(ctx context.Context, js jetstream.JetStream, wanted jetstream.StreamConfig, guessed bool) (jetstream.Stream, error) {
	stream, _, err := inspect(ctx, js, wanted.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return js.CreateStream(ctx, wanted)
	}
	if err == nil && guessed && stream.CachedInfo().Config.Replicas < wanted.Replicas {
		// The name is taken, so this changes nothing. Only its refusal tells.
		if _, refusal := js.CreateStream(ctx, wanted); errors.Is(refusal, errNotClustered) {
			return nil, refusal
		}
	}
	return stream, err
}

// DeleteStreams removes a namespace's streams, with all that they hold.
func DeleteStreams(ctx context.Context, l *transport.Link) (err error) {
	for _, name := range StreamNames(l.Namespace) {
		err = errors.Join(err, DeleteStream(ctx, l, name))
	}
	return err
}

// DeleteStream removes one stream, if it is there.
func DeleteStream(ctx context.Context, l *transport.Link, name string) error {
	if err := l.JetStream.DeleteStream(ctx, name); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	return nil
}
