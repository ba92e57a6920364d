package scheduler

import (
	"fmt"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// carryOut gives each of a run's intents to the part that owns what it concerns.
func (c *Core) carryOut(r *run.Run, wanted intent.Intent) {
	switch it := wanted.(type) {
	case intent.Advance:
		c.runs.Wake(r)
	case intent.Relist:
		if opened := c.runs.Relist(r, it.From, it.To); opened != 0 {
			c.triggers.Hold(r, opened > 0)
		}
	case intent.End:
		c.ended(r, it)
	case intent.TakeSlot:
		c.slots.Take(r)
	case intent.LeaveSlot:
		c.slots.Leave(r)
	case intent.CountDead:
		c.runs.CountDead(it.By)
	case intent.SetTimer:
		c.timers.Move(&it.From, it.To, it.Kind, run.TimerSubject(r, it))

	case *intent.Enqueue:
		c.queues.Add(r, r.Edit(it.Step), it.Queue)
	case *intent.Dequeue:
		c.queues.Remove(it.Queue)
	case intent.Revoke:
		c.revoke(r, it)
	case *intent.Measure:
		c.stats.Add(it.Sample)

	case intent.ReadCache:
		if output, found := c.memos.Cached(it.Key); found {
			r.CacheHit(r.Edit(it.Step), output)
		} else {
			r.CacheMiss(r.Edit(it.Step))
		}
	case intent.WriteCache:
		c.memos.Cache(it.Key, it.Output, it.For)
	case intent.DropCache:
		c.memos.Uncache(it.Key)
	case intent.TakeRate:
		if s := r.Edit(it.Step); c.rates.Take(r, s) {
			r.Perform(s)
		}
	case intent.Listen:
		c.correlator.Listen(r, r.Edit(it.Step), it.Place)

	case intent.StartChild:
		if s := r.Edit(it.Step); c.trees.Start(r, s) {
			r.StartChild(s, c.ids.Run(s.Ref))
		}
	case intent.CountCall:
		c.trees.Count(r, it)
	case intent.TooDeep:
		c.trees.TooDeep(r)
	case intent.Send:
		c.turn.SpendBytes(len(it.Message.Data))
		c.trees.Send(r, it.To, it.Message)
	case intent.Announce:
		data := protocol.MustMarshal(it.Event)
		c.outbox.Add(Effect{Kind: LifecycleEffect, Flow: r.Flow, Name: it.Event.Event, Data: data, Chain: r.Body.Chain})
	case intent.Emit:
		c.turn.SpendBytes(len(it.Data))
		c.outbox.Add(Effect{Kind: EventEffect, Name: it.Name, ID: it.ID, Data: it.Data, Chain: r.Chain()})
	case intent.Answer:
		c.memos.KeepReceipt(it.Entry, it.Request, &protocol.Reply{Error: it.Refusal})
	default:
		panic(fmt.Sprintf("no part takes the intent %T", wanted))
	}
}

func (c *Core) ended(r *run.Run, end intent.End) {
	c.out.Ended = append(c.out.Ended, r.ID)
	c.stats.Ended(r.Flow, r.ID, end.Status, record.Duration(end.At-r.Created))
	// A failed run stays in the store, where it can be repaired.
	if end.Status != wire.Failed {
		c.outbox.Archive(Finished{ID: r.ID, Ended: end.At})
	}
}

func (c *Core) revoke(r *run.Run, lease intent.Revoke) {
	if c.out.Revoked == nil {
		c.out.Revoked = map[string][]string{}
	}
	token := c.ids.Token(record.Place{Run: r.ID, Step: lease.Step, N: lease.Attempt})
	c.out.Revoked[lease.Worker] = append(c.out.Revoked[lease.Worker], token)
}
