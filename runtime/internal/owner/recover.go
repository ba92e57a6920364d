package owner

import (
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/scheduler"
)

// A postbag says how far one partition's letters to and from each other have got.
type postbag struct {
	log            *broker.Log
	sent, received []uint64
	// unsent is the number of the first letter that can still be sent.
	unsent [protocol.Partitions]uint64
}

// Recover makes each log continue its partition of the store, and the partitions agree on
// the letters between them. It changes nothing that is in order. No scheduler may be running.
func Recover(ctx context.Context, config Config) error {
	var bags [protocol.Partitions]*postbag
	for n := range bags {
		log, err := broker.OpenLog(ctx, config.Link, n)
		if err == nil {
			err = adopt(ctx, config, n, log)
		}
		if err == nil {
			bags[n], err = catchUp(ctx, config, n, log)
		}
		if err != nil {
			return err
		}
	}
	for from, sender := range bags {
		for to, receiver := range bags {
			expected := receiver.received[from] + 1
			next := min(max(expected, sender.unsent[to]), sender.sent[to]+1)
			if next == expected {
				continue
			}
			config.Logger.Warn("letters between a run and its child were lost; a run that waits for one needs a rerun of that node", zap.Int("from", from), zap.Int("to", to))
			if _, err := receiver.log.Append(ctx, &protocol.Entry{Mail: &protocol.Mail{From: from, First: next, Renumber: true}}); err != nil {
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
func catchUp(ctx context.Context, config Config, partition int, log *broker.Log) (*postbag, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	l, err := takeOver(ctx, partition, log, config.Store.Partition(partition), protocol.Own{Owner: config.ID})
	if err != nil {
		return nil, err
	}
	deliveries, position := make(chan broker.Delivery, batchEntries), l.head.Position
	go func() { fail(log.Follow(ctx, position, deliveries)) }()
	for !l.caughtUp() {
		select {
		case first := <-deliveries:
			batch, err := l.apply(gather(first, deliveries))
			if err == nil {
				err = l.commit(ctx, batch)
			}
			if err != nil {
				return nil, err
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	bag := &postbag{log: log}
	return bag, bag.fill(l)
}

func (b *postbag) fill(l *ledger) error {
	b.sent, b.received = l.Messages()
	for to, sent := range b.sent {
		b.unsent[to] = sent + 1
	}
	for after, last := l.Outbox(); after < last; after += rowsPerSend {
		rows, err := l.Unpublished(after, rowsPerSend)
		if err != nil {
			return err
		}
		for _, row := range rows {
			for _, effect := range row.Effects {
				if effect.Kind != scheduler.MailEffect {
					continue
				}
				var entry protocol.Entry
				if err := protocol.Unmarshal(effect.Data, &entry); err != nil {
					return fmt.Errorf("the outbox is damaged: %w", err)
				}
				b.unsent[effect.Partition] = min(b.unsent[effect.Partition], entry.Mail.First)
			}
		}
	}
	return nil
}
