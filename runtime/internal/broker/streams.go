// Package broker is the scheduler's side of JetStream: its streams, and the server that Braid embeds.
package broker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// How much of the lifecycle events is kept for consumers that are behind.
const (
	lifecycleAge   = 24 * time.Hour
	lifecycleBytes = 1 << 30
)

// StreamOptions apply when a stream is created.
type StreamOptions struct {
	Replicas int
	// Embedded says that the server is Braid's own, whose settings are known.
	Embedded bool
}

// CreateStreams makes the streams that do not exist yet. None drops anything by itself, but for lifecycle events.
func CreateStreams(ctx context.Context, l *link.Link, options StreamOptions) error {
	n := l.Namespace
	lifecycle := jetstream.StreamConfig{Name: n.LifecycleStream(), Subjects: []string{string(n) + ".runs.>"}, MaxAge: lifecycleAge, MaxBytes: lifecycleBytes}
	if options.Embedded {
		// The outbox keeps its rows until the server's periodic sync has passed, so these need no fsync each.
		lifecycle.PersistMode = jetstream.AsyncPersistMode
	}
	configs := []jetstream.StreamConfig{
		lifecycle,
		{Name: n.EventStream(), Subjects: []string{n.Event(">")}, Discard: jetstream.DiscardNew},
		{Name: n.ArchiveStream(), Subjects: []string{string(n) + ".archive.*"}, Discard: jetstream.DiscardNew},
	}
	for partition := range wire.Partitions {
		configs = append(configs, jetstream.StreamConfig{Name: n.LogStream(partition), Subjects: []string{n.Log(partition)}, Discard: jetstream.DiscardNew})
	}
	for _, config := range configs {
		config.Storage, config.Replicas = jetstream.FileStorage, options.Replicas
		_, err := l.JetStream.Stream(ctx, config.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			_, err = l.JetStream.CreateStream(ctx, config)
		}
		if err != nil {
			return fmt.Errorf("cannot set up the stream %s: %w", config.Name, err)
		}
	}
	return nil
}

// DeleteStreams removes a namespace's streams, with all that they hold.
func DeleteStreams(ctx context.Context, l *link.Link) (err error) {
	n := l.Namespace
	names := []string{n.LifecycleStream(), n.EventStream(), n.ArchiveStream()}
	for partition := range wire.Partitions {
		names = append(names, n.LogStream(partition))
	}
	for _, name := range names {
		err = errors.Join(err, l.JetStream.DeleteStream(ctx, name))
	}
	return err
}
