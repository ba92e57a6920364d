package broker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/transport"
)

const (
	// holdPrefix begins the metadata keys of a stream's holds. Each has the time, by the broker's clock, when it lapses.
	holdPrefix = "braid.hold."
	// holdTerm is how long a hold outlives a process that dies.
	holdTerm = time.Minute
)

// ErrHeld means that nothing may be removed now.
var ErrHeld = errors.New("a backup is being made")

// Hold keeps every scheduler from trimming the logs, the archive and the events while work runs.
// If a hold cannot be renewed, work's context ends.
func Hold(ctx context.Context, l *transport.Link, work func(context.Context) error) error {
	key := holdPrefix + newID()
	defer func() {
		releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), askPatience)
		defer cancel()
		_ = setHolds(releasing, l, key, 0) // at worst, they lapse
	}()
	if err := setHolds(ctx, l, key, holdTerm); err != nil {
		return err
	}
	held, stop := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for backoff.Sleep(held, holdTerm/3) {
			if err := setHolds(held, l, key, holdTerm); err != nil {
				stop(err)
			}
		}
	})
	err := work(held)
	if cause := context.Cause(held); !errors.Is(err, cause) {
		err = errors.Join(cause, err)
	}
	stop(nil)
	renewing.Wait()
	return err
}

func setHolds(ctx context.Context, l *transport.Link, key string, term time.Duration) error {
	for _, name := range StreamNames(l.Namespace) {
		if name == l.Namespace.LifecycleStream() {
			continue
		}
		if err := setHold(ctx, l, name, key, term); err != nil {
			return fmt.Errorf("cannot keep the stream %s from being trimmed: %w", name, err)
		}
	}
	return nil
}

// setHold also clears the holds that have lapsed, as one with no term has.
func setHold(ctx context.Context, l *transport.Link, name, key string, term time.Duration) error {
	_, info, err := inspect(ctx, l.JetStream, name)
	if err != nil {
		return err
	}
	config := info.Config
	config.Metadata = map[string]string{}
	maps.Copy(config.Metadata, info.Config.Metadata)
	config.Metadata[key] = info.TimeStamp.Add(term).Format(time.RFC3339)
	maps.DeleteFunc(config.Metadata, func(key, until string) bool { return isHold(key) && !lasts(until, info.TimeStamp) })
	_, err = l.JetStream.UpdateStream(ctx, config)
	return err
}

// CheckHold returns ErrHeld while a Hold lasts.
func CheckHold(ctx context.Context, l *transport.Link) error {
	_, info, err := inspect(ctx, l.JetStream, l.Namespace.LogStream(0))
	if err == nil && isHeld(info) {
		return ErrHeld
	}
	return err
}

func isHold(key string) bool { return strings.HasPrefix(key, holdPrefix) }

func lasts(until string, now time.Time) bool {
	end, err := time.Parse(time.RFC3339, until)
	return err == nil && end.After(now)
}

func isHeld(info *jetstream.StreamInfo) bool {
	for key, until := range info.Config.Metadata {
		if isHold(key) && lasts(until, info.TimeStamp) {
			return true
		}
	}
	return false
}
