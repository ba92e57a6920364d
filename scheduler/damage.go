package scheduler

import (
	"fmt"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/limit"
	"github.com/braidflow/braid/scheduler/internal/outbox"
	"github.com/braidflow/braid/scheduler/internal/queue"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// Damage to the store is the one input that is not in the log. A replay does not meet it, and so brings back what it cost.

// damageRemedy is for a record that the partition cannot do without.
const damageRemedy = "stop every scheduler, empty the store, and run `braid restore` with the latest backup; " +
	"with no backup, an empty store is rebuilt from the log if that is still whole"

// setAside takes the runs in which damage was found out of all that they share with others.
func (c *Core) setAside() {
	// Admitting the next run to a slot may find more.
	for c.runs.HasWrecks() {
		for _, leftover := range c.runs.SetAside() {
			switch {
			case limit.IsSlot(leftover):
				c.slots.Free(leftover)
			case strings.HasPrefix(leftover, run.DeadPrefix):
				c.runs.CountDead(-1)
			}
			c.state.Remove(leftover)
		}
		c.runs.Settle()
	}
}

// mendsLater reports whether any damage is to a queue, which the next turn then builds again.
func (c *Core) mendsLater(damage *state.Damage) bool {
	if damage == nil || !queue.Rebuilds(damage) {
		return false
	}
	c.queueDamage = damage
	return true
}

func (c *Core) mendQueues() {
	if c.queueDamage != nil {
		c.state.Report(fmt.Errorf("the queues are built again: %w", c.queueDamage))
		c.queueDamage = nil
		c.queues.Rebuild(c.catalog.IDs())
	}
}

// skipMail stands for a lost row of the outbox. It tells each partition not to wait for the messages in it.
func (c *Core) skipMail(lost *Row) (effects []Effect) {
	for to, next := range c.unsent(lost.Number) {
		if next == 1 {
			continue
		}
		entry := &protocol.Entry{Mail: &protocol.Mail{From: c.partition, First: next, Skip: true}}
		effects = append(effects, Effect{Kind: outbox.Mail, Partition: to, Data: protocol.MustMarshal(entry)})
	}
	return effects
}

// unsent returns the number of the first message to each partition that follows a row of the outbox.
func (c *Core) unsent(after uint64) (next [protocol.Partitions]uint64) {
	sent, _ := c.mailbox.Counts()
	for to, count := range sent {
		next[to] = count + 1
	}
	for _, last := c.outbox.Span(); after < last; {
		for _, row := range c.outbox.Read(c.reader, after, int(last-after)) {
			after = row.Number
			for _, effect := range row.Effects {
				var entry protocol.Entry
				if effect.Kind == outbox.Mail && protocol.Unmarshal(effect.Data, &entry) == nil && entry.Mail != nil {
					next[effect.Partition] = min(next[effect.Partition], entry.Mail.First)
				}
			}
		}
	}
	return next
}
