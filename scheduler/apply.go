package scheduler

import (
	"errors"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/catalog"
	"github.com/braidflow/braid/scheduler/internal/exchange"
	"github.com/braidflow/braid/scheduler/internal/memo"
	"github.com/braidflow/braid/scheduler/internal/start"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// A batch ends once it has done this much, which bounds its memory, and how long its first reply waits.
const (
	batchWork  = 32_000
	batchBytes = 8 << 20
)

// Apply applies entries in order, until the batch is full: the outcome has a reply for each that was applied,
// which the first always is. It fails only if a read does, or if the log needs a later release.
func (c *Core) Apply(batch []Logged) (*Outcome, error) {
	out, err := c.applyBatch(batch)
	if damage, _ := errors.AsType[*state.Damage](err); !c.mendsLater(damage) {
		return out, err
	}
	if err := c.load(); err != nil {
		return nil, err
	}
	return c.applyBatch(batch)
}

func (c *Core) applyBatch(batch []Logged) (_ *Outcome, err error) {
	defer failure(&err)
	out := &Outcome{Replies: make([]*protocol.Reply, 0, len(batch))}
	c.out = out
	c.prefetch(batch)
	var work int
	for _, logged := range batch {
		// Replies need not wait for a tick that is sure to be long.
		if logged.Entry.Tick && c.resuming && len(out.Replies) > 0 {
			break
		}
		if own := logged.Entry.Own; own != nil {
			if err := c.checkRules(own.Rules); err != nil {
				return nil, err
			}
		}
		out.Replies = append(out.Replies, c.takeTurn(logged))
		work += c.turn.Work()
		if work >= batchWork || c.state.Fetched() >= batchBytes {
			break
		}
	}
	c.head.Edit().Now = c.turn.Now
	out.Ready = c.queues.EndBatch()
	out.Samples = c.stats.EndBatch()
	out.Damage = c.state.Reports()
	out.Changes = c.flush()
	c.out = nil
	return out, nil
}

func (c *Core) takeTurn(logged Logged) (reply *protocol.Reply) {
	entry := logged.Entry
	*c.turn = turn.Turn{
		Seq: logged.Seq, Now: max(c.turn.Now, logged.Time.UnixMicro()), Actor: entry.Actor, ID: entry.ID, Settings: c.turn.Settings,
	}
	c.mendQueues()
	if fault := turn.Contain(func() { reply = c.applyOnce(entry) }); fault != nil {
		reply = &protocol.Reply{Error: fault}
	}
	c.runs.Settle()
	c.setAside()
	c.mailbox.EndTurn()
	if row := c.outbox.EndTurn(); row != nil {
		c.out.Rows = append(c.out.Rows, row)
	}
	return reply
}

// applyOnce gives a repeated entry its first answer. A refusal changed nothing, so it is not remembered.
func (c *Core) applyOnce(entry *protocol.Entry) *protocol.Reply {
	if entry.Exchange != nil {
		return c.desk.Apply(entry)
	}
	if entry.ID == "" {
		return c.apply(entry)
	}
	c.turn.Request = memo.Request(entry)
	if first := c.memos.Receipt(entry.ID, c.turn.Request); first != nil {
		return first
	}
	reply := c.apply(entry)
	if reply.Error == nil {
		c.memos.KeepReceipt(entry.ID, c.turn.Request, reply)
	}
	return reply
}

func (c *Core) apply(entry *protocol.Entry) *protocol.Reply {
	reply := &protocol.Reply{}
	switch {
	case entry.Starts != nil:
		reply.Starts = c.startAll(entry.Starts)
	case entry.Command != nil && entry.Command.Hop != "":
		reply.Onward, reply.Error = c.relay(entry.Command)
	case entry.Command != nil:
		reply.Error = c.command(&entry.Command.Command)
	case entry.Deploy != nil:
		change, refused := c.catalog.Deploy(entry.Deploy)
		reply.Deployed, reply.Error = c.follow(change, entry.Deploy.From), refused
	case entry.Switch != nil:
		change, refused := c.catalog.Switch(entry.Switch)
		reply.Deployed, reply.Error = c.follow(change, entry.Switch.From), refused
	case entry.Draft != nil:
		reply.Draft, reply.Error = c.catalog.SaveDraft(entry.Draft)
	case entry.Redrive != nil:
		reply.Count, reply.Cursor = c.redrive(entry.Redrive)
	case entry.Offer != nil:
		return c.offer(entry.Offer)
	case entry.Own != nil:
		c.own(entry.Own)
	case entry.Events != nil:
		c.route(entry.Events)
	case entry.Mail != nil:
		c.receive(entry.Mail)
	case entry.Archived != nil:
		c.runs.Archived(entry.Archived)
	case entry.Tick:
		c.tick(entry.Horizon)
	case entry.Published != 0, entry.Sent != 0:
		c.outbox.Confirm(entry.Sent, entry.Published)
	case !entry.Expire.IsZero():
		before := entry.Expire.UnixMicro()
		reply.Count = c.runs.Expire(before) + c.refusals.Expire(before)
	default:
		reply.Error = wire.Errorf(wire.Invalid, "the entry holds no request that this release knows")
	}
	return reply
}

func (c *Core) startAll(starts []protocol.Start) []protocol.Started {
	started := make([]protocol.Started, len(starts))
	for i := range starts {
		started[i] = c.starter.Request(starts[i])
		c.runs.Settle()
	}
	return started
}

// follow brings the routes and schedules of a flow up to date with the catalog.
func (c *Core) follow(change *catalog.Change, from map[string]uint64) *wire.Deployed {
	if change == nil {
		return nil
	}
	if !change.Repeat {
		c.routes.Follow(change, from)
		c.triggers.Follow(change)
	}
	return &change.Deployed
}

// prefetch reads in one request what the batch is sure to look up.
func (c *Core) prefetch(batch []Logged) {
	var keys []string
	var reports int
	for _, logged := range batch {
		entry := logged.Entry
		if entry.ID != "" {
			keys = append(keys, memo.ReceiptKey(entry.ID))
		}
		for i := range entry.Starts {
			if id := entry.Starts[i].Run; c.runs.MayHold(id) {
				keys = append(keys, id)
			}
			keys = start.Aliases(keys, &entry.Starts[i])
		}
		if entry.Exchange != nil {
			keys = c.reportedRuns(keys, entry.Exchange.Reports)
			keys = exchange.FetchKeys(keys, entry.Exchange)
			reports += len(entry.Exchange.Reports)
		}
	}
	c.state.Prefetch(keys...)
	c.stats.Expect(reports + reports/4) // some of them end a run
}

func (c *Core) reportedRuns(keys []string, reports []wire.Report) []string {
	var last string
	for i := range reports {
		token := reports[i].Token
		if id := token[:min(len(token), protocol.RunIDLength)]; id != last && !c.state.Cached(id) {
			keys = append(keys, id)
			last = id
		}
	}
	return keys
}
