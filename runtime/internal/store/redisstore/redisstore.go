// Package redisstore keeps each partition in three Redis keys that share a hash tag.
package redisstore

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

//go:embed commit.lua
var commitSource string

var commitScript = redis.NewScript(commitSource)

type redisStore struct {
	client    redis.UniversalClient
	namespace protocol.Namespace
	logger    *zap.Logger
}

func (s *redisStore) Partition(n int) store.Partition { return s.partition(n) }

func (s *redisStore) partition(n int) *partition {
	prefix := fmt.Sprintf("%s:{%s:%d}:", s.namespace, s.namespace, n)
	return &partition{s.client, prefix + "head", prefix + "records", prefix + "index"}
}

type partition struct {
	client               redis.UniversalClient
	head, records, index string
}

func (p *partition) Head(ctx context.Context) (store.Head, error) {
	text, err := p.client.Get(ctx, p.head).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return store.Head{}, blame(err)
	}
	return store.ParseHead(text)
}

func (p *partition) Get(ctx context.Context, keys []string) ([][]byte, error) {
	found, err := p.client.HMGet(ctx, p.records, keys...).Result()
	values := make([][]byte, len(found))
	for i, value := range found {
		if text, ok := value.(string); ok {
			values[i] = []byte(text)
		}
	}
	return values, blame(err)
}

func (p *partition) Scan(ctx context.Context, r scheduler.Range) ([]string, error) {
	first, last := "["+r.From, "("+r.To
	var direction []any
	if r.From == "" {
		// The empty member is commit.lua's own.
		first = "("
	}
	if r.Reverse {
		first, last = last, first
		direction = []any{"REV"}
	}
	scan := redis.NewStringSliceCmd(ctx, append([]any{"ZRANGE", p.index, first, last, "BYLEX", "LIMIT", 0, r.Limit}, direction...)...)
	err := p.client.Process(ctx, scan)
	return scan.Val(), blame(err)
}

func (p *partition) Commit(ctx context.Context, from, to store.Head, changes scheduler.Changes) error {
	put, remove := 2*len(changes.Put), len(changes.Delete)
	add, drop := 2*len(changes.Add), len(changes.Remove)
	args := append(make([]any, 0, 6+put+remove+add+drop), from.String(), to.String(), put, remove, add, drop)
	// Pointers, unlike strings, become arguments without an allocation each.
	for i := range changes.Put {
		args = append(args, &changes.Put[i].Key, changes.Put[i].Value)
	}
	for i := range changes.Delete {
		args = append(args, &changes.Delete[i])
	}
	for i := range changes.Add {
		args = append(args, "0", &changes.Add[i])
	}
	for i := range changes.Remove {
		args = append(args, &changes.Remove[i])
	}
	written, err := commitScript.Run(ctx, p.client, []string{p.head, p.records, p.index}, args...).Bool()
	switch {
	case err == nil && !written:
		return store.ErrFenced
	case redis.IsOOMError(err):
		return fmt.Errorf("%w: Redis has reached its maxmemory", store.ErrFull)
	case redis.HasErrorPrefix(err, "MISCONF"):
		return fmt.Errorf("%w: Redis cannot write to its disk: %w", store.ErrFull, err)
	}
	return blame(err)
}

// blame names Redis in an error, which may say no more than "EOF".
func blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot use Redis: %w", err)
}

func (p *partition) Erase(ctx context.Context) error {
	return p.client.Unlink(ctx, p.head, p.records, p.index).Err()
}
