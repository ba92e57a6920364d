package scheduler

import (
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// The outbox holds what must reach JetStream, until a Published entry says that it has.
type (
	// A Row is the effects of one entry, and the runs that it finished.
	Row = record.Row
	// An Effect is a message to publish.
	Effect = record.Effect
	// Finished names a run as it ended.
	Finished = record.Finished
)

// The kinds of Effect.
const (
	LifecycleEffect = record.Lifecycle
	EventEffect     = record.Event
	MailEffect      = record.Mail
)

// tell publishes a lifecycle event of the run.
func (r *run) tell(event wire.Lifecycle) {
	event.ID, event.Key, event.Flow, event.Version, event.Time = r.id, r.Key, r.Flow, r.Version, asTime(r.c.now)
	r.c.row.Effects = append(r.c.row.Effects, Effect{Flow: r.Flow, Name: event.Event, Data: marshal(&event)})
}

func (c *Core) closeRow() {
	for to, letters := range c.letters {
		if letters != nil {
			mail := &wire.Mail{From: c.partition, First: c.meta.Sent[to] + 1, Letters: letters}
			c.row.Effects = append(c.row.Effects, Effect{Kind: MailEffect, Partition: to, Data: marshal(&wire.Entry{Mail: mail})})
			c.meta.Sent[to], c.letters[to] = c.meta.Sent[to]+uint64(len(letters)), nil
		}
	}
	if c.row.Effects == nil && c.row.Finished == nil {
		return
	}
	c.meta.Rows++
	row := c.row
	row.Number, c.row = c.meta.Rows, Row{}
	c.state.Shelve(outboxKey(row.Number), &row)
	c.out.Rows = append(c.out.Rows, &row)
}

func (c *Core) published(through uint64) {
	for c.meta.Published < min(through, c.meta.Rows) {
		c.meta.Published++
		c.state.Delete(outboxKey(c.meta.Published))
	}
}

// Outbox returns the numbers of the last row that is known to be published, and of the last row.
func (c *Core) Outbox() (published, last uint64) { return c.meta.Published, c.meta.Rows }

// Unpublished returns those of the limit rows after a row that are still in the outbox.
func (c *Core) Unpublished(after uint64, limit int) (rows []*Row, err error) {
	defer failure(&err)
	last := min(after+uint64(limit), c.meta.Rows)
	after = max(after, c.meta.Published)
	var keys []string
	for n := after + 1; n <= last; n++ {
		keys = append(keys, outboxKey(n))
	}
	if keys == nil {
		return nil, nil
	}
	for i, raw := range state.Must(c.reader.Get(keys)) {
		row := state.Decode[Row](keys[i], raw)
		if row.Number, rows = after+1+uint64(i), append(rows, row); row.Number <= c.meta.Delivered {
			row.Effects = nil
		}
	}
	return rows, nil
}

// Letters returns how many letters have been sent to, and received from, each partition.
func (c *Core) Letters() (sent, received []uint64) { return c.meta.Sent, c.meta.Received }
