package redisstore

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

//go:embed freeze.lua
var freezeSource string

var freezeScript = redis.NewScript(freezeSource)

const (
	dumpPage = 256
	copyLife = time.Hour
)

func (s *redisStore) Dump(ctx context.Context, n int, emit func(scheduler.Changes) error) (store.Head, error) {
	live := s.partition(n)
	suffix := ":" + rand.Text()
	frozen := &partition{client: s.client, records: live.records + suffix, index: live.index + suffix}
	defer s.client.Unlink(context.WithoutCancel(ctx), frozen.records, frozen.index)
	keys := []string{live.head, live.records, live.index, frozen.records, frozen.index}
	text, err := freezeScript.Run(ctx, s.client, keys, int(copyLife.Seconds())).Text()
	if err != nil || text == "" {
		return store.Head{}, err
	}
	err = frozen.dumpRecords(ctx, emit)
	if err == nil {
		err = frozen.dumpIndex(ctx, emit)
	}
	if err != nil {
		return store.Head{}, err
	}
	if left, err := s.client.Exists(ctx, frozen.records, frozen.index).Result(); left < 2 {
		return store.Head{}, errors.Join(errors.New("the copy that was being read has gone from Redis; try again"), err)
	}
	return store.ParseHead(text)
}

func (s *redisStore) Records(ctx context.Context, n int, emit func(scheduler.Changes) error) error {
	return s.partition(n).dumpRecords(ctx, emit)
}

func (p *partition) dumpRecords(ctx context.Context, emit func(scheduler.Changes) error) error {
	for cursor := uint64(0); ; {
		fields, next, err := p.client.HScan(ctx, p.records, cursor, "", dumpPage).Result()
		if err != nil {
			return err
		}
		var page scheduler.Changes
		for ; len(fields) > 0; fields = fields[2:] {
			if fields[0] != "" {
				page.Put = append(page.Put, scheduler.Pair{Key: fields[0], Value: []byte(fields[1])})
			}
		}
		if err := emit(page); err != nil || next == 0 {
			return err
		}
		cursor = next
	}
}

func (p *partition) dumpIndex(ctx context.Context, emit func(scheduler.Changes) error) error {
	// The first member is the empty one.
	for first := int64(1); ; first += dumpPage {
		keys, err := p.client.ZRange(ctx, p.index, first, first+dumpPage-1).Result()
		if err != nil || len(keys) == 0 {
			return err
		}
		if err := emit(scheduler.Changes{Add: keys}); err != nil {
			return err
		}
	}
}
