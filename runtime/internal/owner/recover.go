package owner

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/scheduler"
)

// messageCounts say how far one partition's messages to and from each other have got.
type messageCounts struct {
	sent, received []uint64
	// unsent is the number of the first message that can still be sent.
	unsent [protocol.Partitions]uint64
}

// Recover makes each log continue its partition of the store, and the partitions agree on
// the messages between them. It changes nothing that is in order. No scheduler may be running.
func Recover(ctx context.Context, config Config) (err error) {
	var logs [protocol.Partitions]*broker.Log
	for n := range logs {
		logs[n], err = broker.OpenLog(ctx, config.Link, n)
		if err != nil {
			return err
		}
		if err := adopt(ctx, config, n, logs[n]); err != nil {
			return err
		}
	}
	if err := checkUpgrades(ctx, &config); err != nil {
		return err
	}
	var counts [protocol.Partitions]*messageCounts
	for n, log := range logs {
		counts[n], err = catchUp(ctx, config, n, log)
		if err != nil {
			return err
		}
	}
	for from, sender := range counts {
		for to, receiver := range counts {
			expected := receiver.received[from] + 1
			next := min(max(expected, sender.unsent[to]), sender.sent[to]+1)
			if next == expected {
				continue
			}
			const lost = "messages between a run and its child were lost; a run that waits for one needs a rerun of that node"
			config.Logger.Warn(lost, zap.Int("from", from), zap.Int("to", to))
			renumber := &protocol.Mail{From: from, First: next, Renumber: true}
			if _, err := logs[to].Append(ctx, &protocol.Entry{Mail: renumber}); err != nil {
				return err
			}
		}
	}
	return nil
}

func adopt(ctx context.Context, config Config, partition int, log *broker.Log) error {
	state := config.Store.Partition(partition)
	head, err := state.Head(ctx)
	if err == nil {
		err = log.Continues(ctx, head)
	}
	if !errors.Is(err, broker.ErrWrongLog) {
		return err
	}
	adopted, err := log.Adopt(ctx, head)
	if err != nil {
		return err
	}
	config.Logger.Warn("the log now continues the store; earlier backups of the store no longer fit it",
		zap.Int("partition", partition), zap.Uint64("was", head.Position), zap.Uint64("now", adopted.Position))
	return state.Commit(ctx, head, adopted, scheduler.Changes{})
}

// catchUp applies the whole log, and lets no effect out.
func catchUp(ctx context.Context, config Config, partition int, log *broker.Log) (*messageCounts, error) {
	own := protocol.Own{Owner: config.ID, Settings: protocol.DefaultSettings()}
	l, err := ledger.TakeOver(ctx, partition, log, config.Store.Partition(partition), own)
	if err != nil {
		return nil, err
	}
	err = follow(ctx, log, l.Head().Position, func(ctx context.Context, deliveries <-chan ledger.Delivery) error {
		return l.CatchUp(ctx, deliveries, func(ctx context.Context, batch *ledger.Batch) error {
			logDamage(config.Logger, batch)
			return l.Commit(ctx, batch)
		})
	})
	if err != nil {
		return nil, err
	}
	counts := &messageCounts{}
	counts.sent, counts.received = l.Messages()
	counts.unsent, err = l.Unsent()
	return counts, err
}
