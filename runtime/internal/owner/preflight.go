package owner

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/scheduler"
	"github.com/braidflow/braid/scheduler/format1"
)

// A preflight lets no partition be upgraded unless all can be. The remedy for one that
// cannot is to run the earlier release again, which refuses whatever this one has touched.
type preflight struct {
	mutex  sync.Mutex
	passed bool
}

// clear comes before a partition is taken. One that is on today's rules does not wait for the others.
func (p *preflight) clear(ctx context.Context, config *Config, partition int) error {
	rules, err := ledger.StoredRules(ctx, partition, config.Store.Partition(partition))
	if err != nil || rules == scheduler.Version {
		return err
	}
	if rules > 0 {
		config.Logger.Info("upgrading the store, which takes as long as compiling its flows", zap.Int("partition", partition))
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.passed {
		return nil
	}
	err = checkUpgrades(ctx, config)
	p.passed = err == nil
	return err
}

func checkUpgrades(ctx context.Context, config *Config) error {
	for n := range protocol.Partitions {
		err := checkUpgrade(ctx, config, n)
		if errors.Is(err, format1.ErrUnfaithful) {
			return fmt.Errorf("partition %d: %w", n, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// checkUpgrade reads what a partition's store has yet to apply of the entries that were logged under earlier rules.
func checkUpgrade(ctx context.Context, config *Config, partition int) error {
	state := config.Store.Partition(partition)
	head, err := state.Head(ctx)
	if err != nil {
		return err
	}
	rules, err := ledger.StoredRules(ctx, partition, state)
	if err != nil || rules == scheduler.Version {
		return err
	}
	log, err := broker.OpenLog(ctx, config.Link, partition)
	if err != nil {
		return err
	}
	if err := log.Continues(ctx, head); err != nil || log.End() <= head.Position {
		return err
	}
	return follow(ctx, log, head.Position, func(ctx context.Context, deliveries <-chan ledger.Delivery) error {
		return ledger.CheckTail(ctx, rules, deliveries, log.End())
	})
}

// follow delivers the entries after a position for as long as read runs. If the log fails, read's context ends with that cause.
func follow(ctx context.Context, log *broker.Log, position uint64, read func(context.Context, <-chan ledger.Delivery) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	var following sync.WaitGroup
	defer following.Wait()
	defer stop(nil)
	deliveries := make(chan ledger.Delivery, ledger.BatchEntries)
	following.Go(func() { stop(log.Follow(ctx, position, deliveries)) })
	return read(ctx, deliveries)
}
