package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/internal/store/offload"
	"github.com/braidflow/braid/runtime/internal/store/pebblestore"
	"github.com/braidflow/braid/runtime/internal/store/redisstore"
	"github.com/braidflow/braid/runtime/link"
)

var errFolderInUse = errors.New("another Braid is using the data folder")

// usesFolder reports whether anything is kept in the data folder.
func (c *Config) usesFolder() bool { return c.NATS == "" || c.Redis == "" && !c.NoScheduler }

func (e *Engine) openDataDir(context.Context) (err error) {
	c := &e.config
	if !c.usesFolder() {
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
		return fmt.Errorf("%w %s; stop it first", errFolderInUse, c.DataDir)
	}
	e.onClose(lock.Close)
	return e.forgetBackupPort()
}

func (e *Engine) connect(context.Context) error {
	c := &e.config
	secure, err := c.NATSTLS.load()
	if err != nil {
		return err
	}
	var options []nats.Option
	if c.NATSToken != "" {
		options = append(options, nats.Token(c.NATSToken))
	}
	if c.NATS != "" {
		if secure != nil {
			options = append(options, nats.Secure(secure))
		}
		if c.NATSCredentials != "" {
			options = append(options, nats.UserCredentials(c.NATSCredentials))
		}
		options = slices.Concat(options, c.NATSOptions)
	} else {
		if secure != nil && secure.Certificates == nil {
			return errors.New("TLS on the embedded NATS listener needs a certificate and its key")
		}
		server, err := broker.StartServer(broker.ServerOptions{
			Dir: filepath.Join(c.DataDir, "nats"), Listen: c.NATSListen, Token: c.NATSToken, TLS: secure,
			SyncAlways: c.Sync == SyncAlways, Logger: c.Logger,
		})
		if err != nil {
			return err
		}
		e.onClose(server.Close)
		// A connection within the process cannot be cut, so it needs no pings to find out.
		options = append(options, nats.InProcessServer(server), nats.PingInterval(time.Hour))
		if c.NATSListen != "" {
			e.NATSURL = server.URL()
		}
	}
	l, err := link.Dial(c.NATS, c.Namespace, options...)
	if err != nil {
		return err
	}
	e.link = (*transport.Link)(l)
	e.Client = client.New(l)
	e.onClose(func() error { l.Close(); return nil })
	return nil
}

func (e *Engine) embeddedStoreDir() string {
	return filepath.Join(e.config.DataDir, "store", string(e.Link().Namespace))
}

func (e *Engine) openStore(ctx context.Context) error {
	if err := e.openBlobs(ctx); err != nil {
		return err
	}
	open := e.openRedis
	if e.config.Redis == "" {
		open = e.openEmbeddedStore
	}
	opened, err := open(ctx)
	if err != nil {
		return err
	}
	e.store = opened
	e.onClose(opened.Close)
	return nil
}

func (e *Engine) openEmbeddedStore(context.Context) (_ store.Store, err error) {
	if e.storeName, err = e.nameFolder(); err != nil {
		return nil, err
	}
	return pebblestore.Open(e.embeddedStoreDir(), e.config.Logger)
}

func (e *Engine) openRedis(ctx context.Context) (store.Store, error) {
	c := &e.config
	secure, err := c.RedisTLS.load()
	if err != nil {
		return nil, err
	}
	e.storeName = redisName
	options := redisstore.Options{URL: c.Redis, Namespace: e.link.Namespace, TLS: secure, Logger: c.Logger}
	redis, err := redisstore.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	return offload.New(redis, e.blobs, c.Logger), nil
}

func (e *Engine) streamOptions() broker.StreamOptions {
	return broker.StreamOptions{Replicas: e.config.Replicas, Embedded: e.config.NATS == "", Store: e.storeName}
}

func (e *Engine) createStreams(ctx context.Context) error {
	if e.blobPlace == inJetStream {
		return broker.CreateStreams(ctx, e.link, e.streamOptions(), e.Link().Namespace.BlobStream())
	}
	return broker.CreateStreams(ctx, e.link, e.streamOptions())
}
