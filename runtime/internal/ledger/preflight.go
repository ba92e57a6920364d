package ledger

import (
	"context"

	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
	"github.com/braidflow/braid/scheduler/format1"
)

// StoredRules returns the version of the rules that a store has reached, or 0 if it is empty. It changes nothing.
// It fails with scheduler.ErrLaterRelease for rules that this release does not have.
func StoredRules(ctx context.Context, partition int, state store.Partition) (int, error) {
	stored := reader{ctx: ctx, ledger: &Ledger{store: state}}
	if old, err := format1.Holds(stored); old || err != nil {
		return 1, err
	}
	core, err := scheduler.Open(partition, stored)
	if err != nil {
		return 0, err
	}
	return core.Rules(), nil
}

// CheckTail fails with format1.ErrUnfaithful where a catch-up would, but applies nothing. It reads deliveries
// through the sequence last, or until the log reaches today's rules. rules is what StoredRules returned.
func CheckTail(ctx context.Context, rules int, from <-chan Delivery, last uint64) error {
	for seq := uint64(0); seq < last && rules < scheduler.Version; {
		deliveries, err := nextBatch(ctx, from)
		if err != nil {
			return err
		}
		if err := format1.Entries(entriesOf(deliveries), rules); err != nil {
			return err
		}
		for _, delivery := range deliveries {
			seq = delivery.Seq
			if own := delivery.Entry.Own; own != nil {
				rules = max(rules, own.Rules)
			}
		}
	}
	return nil
}
