package redisstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/store"
)

// timeout leaves time for the largest commit. A URL's read_timeout replaces it.
const timeout = 10 * time.Second

// Options say where Redis is.
type Options struct {
	URL string
	// TLS, if set, replaces the defaults of a rediss:// URL.
	TLS       *tls.Config
	Namespace protocol.Namespace
	Logger    *zap.Logger
}

// go-redis has one logger for the process, so it writes to that of the store that was opened last.
type libraryLog struct{ atomic.Pointer[zap.Logger] }

var library libraryLog

func (l *libraryLog) Printf(_ context.Context, format string, args ...any) {
	if logger := l.Load(); logger != nil {
		// What matters also comes back as an error.
		logger.Named("redis").Sugar().Debugf(format, args...)
	}
}

// Open connects to Redis, and refuses one that could lose data.
func Open(ctx context.Context, options Options) (store.Store, error) {
	library.Store(options.Logger)
	redis.SetLogger(&library)
	address, err := url.Parse(options.URL)
	// An error about a password that was taken for a port or a path would quote it.
	if err != nil || strings.Contains(address.Opaque+address.Path+address.Fragment, "@") || address.User == nil && strayAt(address) {
		return nil, errors.New("the Redis URL cannot be read; write redis://USER:PASSWORD@HOST:PORT/DB, and percent-encode the password")
	}
	if address.Host == "" && address.Scheme != "unix" {
		return nil, errors.New("the Redis URL names no host; write redis://HOST:PORT")
	}
	if options.TLS != nil && address.Scheme != "rediss" {
		return nil, errors.New("TLS files are given for Redis, so its URL must begin with rediss://")
	}
	s := &redisStore{namespace: options.Namespace, logger: options.Logger}
	err = s.connect(ctx, address, options.TLS)
	if err == nil {
		err = s.check(ctx)
	}
	if err != nil {
		_ = s.Close() // the first error is the one that matters
		return nil, fmt.Errorf("cannot use Redis at %s: %w", cmp.Or(address.Host, address.Path), err)
	}
	return s, nil
}

func strayAt(address *url.URL) bool {
	return strings.Contains(address.RawQuery, "@") && !address.Query().Has("password")
}

func (s *redisStore) connect(ctx context.Context, address *url.URL, secure *tls.Config) error {
	query := address.Query()
	for _, option := range []string{"replica_only", "read_only", "route_by_latency", "route_randomly"} {
		if query.Has(option) {
			return fmt.Errorf("a replica may be behind, so Braid reads none; remove %s from the URL", option)
		}
	}
	// With no server name set, each node is checked against its own.
	if secure == nil && address.Scheme == "rediss" {
		secure = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if query.Has("master_name") {
		return s.connectSentinel(address, secure)
	}
	if !query.Has("addr") {
		options, err := redis.ParseURL(address.String())
		if err != nil {
			return err
		}
		options.TLSConfig = secure
		options.ReadTimeout = cmp.Or(options.ReadTimeout, timeout)
		s.client = redis.NewClient(options)
		servers, err := s.inspect(ctx, "cluster")
		if err != nil || servers[0]["cluster_enabled"] != "1" {
			return err
		}
		_ = s.client.Close() // it was only needed to ask
	}
	options, err := redis.ParseClusterURL(address.String())
	if err != nil {
		return err
	}
	options.TLSConfig = secure
	options.ReadTimeout = cmp.Or(options.ReadTimeout, timeout)
	s.client = redis.NewClusterClient(options)
	return nil
}

func (s *redisStore) connectSentinel(address *url.URL, secure *tls.Config) error {
	options, err := redis.ParseFailoverURL(address.String())
	if err != nil {
		return err
	}
	if options.Password == "" {
		options.Username, options.Password = options.SentinelUsername, options.SentinelPassword
	}
	options.TLSConfig = secure
	options.ReadTimeout = cmp.Or(options.ReadTimeout, timeout)
	s.client = redis.NewFailoverClient(options)
	return nil
}

func (s *redisStore) Close() error {
	library.CompareAndSwap(s.logger, nil)
	if s.client == nil {
		return nil
	}
	return s.client.Close()
}
