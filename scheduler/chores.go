package scheduler

import (
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// These tell the owner what to do between batches. They change nothing.

// NextTimer returns when to ask again, or the zero time if there is no timer. If it is not after now, a Tick is due.
func (c *Core) NextTimer(now time.Time) (_ time.Time, err error) {
	defer failure(&err)
	if c.runs.HasWrecks() || c.queueDamage != nil {
		return now, nil
	}
	return record.Time(c.timers.Next(now.UnixMicro())), nil
}

// NextHeld returns a time no later than that of the first timer which waits for events, or the zero time if none does.
// If it is not after the horizon, a Tick with that horizon is due.
func (c *Core) NextHeld(horizon time.Time) (_ time.Time, err error) {
	defer failure(&err)
	return record.Time(c.held.Next(horizon.UnixMicro())), nil
}

// Backlog announces every queue that holds tasks.
func (c *Core) Backlog() (all []Announcement, err error) {
	defer failure(&err)
	damage := state.Catch(func() { all = c.queues.Backlog() })
	if damage != nil && !c.mendsLater(damage) {
		panic(state.Failure{Err: damage})
	}
	c.flush()
	return all, nil
}

// Routing returns the epoch that an Events entry must carry. It changes whenever Feeds does.
func (c *Core) Routing() uint64 { return c.routes.Epoch() }

// Feeds lists the streams from which the partition takes events.
func (c *Core) Feeds() (_ []Feed, err error) {
	defer failure(&err)
	return c.routes.Feeds(), nil
}

// Outbox returns the numbers of the last row that is known to be published, and of the last row.
func (c *Core) Outbox() (published, last uint64) { return c.outbox.Span() }

// Unpublished returns those of the limit rows after a row that are still in the outbox, or if they are large, the first few.
func (c *Core) Unpublished(after uint64, limit int) (_ []*Row, err error) {
	defer failure(&err)
	rows := c.outbox.Read(c.reader, after, limit)
	if len(rows) == 1 && rows[0].Lost {
		rows[0].Effects = c.skipMail(rows[0])
	}
	return rows, nil
}

// Messages returns how many have been sent to, and received from, each partition.
func (c *Core) Messages() (sent, received []uint64) { return c.mailbox.Counts() }

// Unsent returns the number of the first message to each partition that can still be sent.
func (c *Core) Unsent() (_ [protocol.Partitions]uint64, err error) {
	defer failure(&err)
	published, _ := c.outbox.Span()
	return c.unsent(published), nil
}

// Pack makes a chunk of the archive from the first few runs, and returns the rest. The chunk is nil if it holds none.
func (c *Core) Pack(finished []Finished) (chunk []byte, packed []protocol.ArchivedRun, rest []Finished, err error) {
	defer failure(&err)
	contents := &record.Chunk{Format: Version}
	packed, rest = c.runs.Pack(contents, finished)
	c.flush()
	if packed != nil {
		chunk, err = contents.MarshalMsg(nil)
	}
	return chunk, packed, rest, err
}

// OldestChunk returns the sequence of the first chunk that still holds a run, and when it was archived, or zeros.
func (c *Core) OldestChunk() (seq uint64, archived int64, err error) {
	defer failure(&err)
	seq, archived = c.runs.OldestChunk()
	return seq, archived, nil
}
