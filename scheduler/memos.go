package scheduler

import (
	"fmt"
	"time"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// How long a repeat of an entry gets the first answer.
const (
	receiptLife  = 24 * time.Hour
	exchangeLife = 10 * time.Minute
)

// remember keeps a memo for a time. Its one timer follows when it fires, so a later end costs no index write.
func (c *Core) remember(key string, life time.Duration, memo *record.Memo) {
	memo.Until = c.now + life.Microseconds()
	if state.Get[record.Memo](c.state, key) == nil {
		c.dropLater(key, memo)
	}
	c.state.Put(key, memo)
}

// dropLater rounds up, so that one tick drops many memos.
func (c *Core) dropLater(key string, memo *record.Memo) {
	c.addTimer(asTime(memo.Until).Truncate(time.Second).Add(time.Second).UnixMicro(), memoTimer, key)
}

func (c *Core) recall(key string) *record.Memo {
	if memo := state.Get[record.Memo](c.state, key); memo != nil && memo.Until > c.now {
		return memo
	}
	return nil
}

func (c *Core) expireMemo(key string) {
	if memo := c.recall(key); memo != nil {
		c.dropLater(key, memo)
		return
	}
	c.state.Delete(key)
	// A recent event is in the index under the same key.
	c.state.Remove(key)
}

// applyOnce gives a repeated entry its first answer. A refusal changed nothing, so it is not remembered.
func (c *Core) applyOnce(entry *wire.Entry) *wire.Reply {
	if entry.Exchange != nil {
		return c.exchangeOnce(entry)
	}
	if entry.ID == "" {
		return c.apply(entry)
	}
	if reply := c.receipt(entry.ID); reply != nil {
		return reply
	}
	reply := c.apply(entry)
	if reply.Error == nil {
		c.keepReceipt(entry.ID, reply)
	}
	return reply
}

func (c *Core) receipt(id string) *wire.Reply {
	memo := c.recall(receiptKey(id))
	if memo == nil {
		return nil
	}
	reply := &wire.Reply{}
	return state.Must(reply, wire.Unmarshal(memo.Data, reply))
}

func (c *Core) keepReceipt(id string, reply *wire.Reply) {
	if id != "" {
		c.remember(receiptKey(id), receiptLife, &record.Memo{Data: marshal(reply)})
	}
}

// marshal encodes a message whose JSON parts were checked on their way in.
func marshal(message any) []byte {
	data, err := wire.Marshal(message)
	if err != nil {
		panic(err)
	}
	return data
}

// useCache completes a step with an earlier run's output, if there is one.
func (r *run) useCache(s *step, node *definitions.Node) (hit bool, err error) {
	if node.Cache == nil {
		return false, nil
	}
	// An earlier attempt may have had another key.
	s.Edit().Cache = ""
	key, known, err := r.cacheKey(s, node)
	if err != nil {
		return false, fmt.Errorf("cache: %w", err)
	} else if !known {
		return false, nil
	}
	s.Rare.Cache = "C/" + digest(r.Flow, node.ID, node.Type, s.Ref, key)
	memo := r.c.recall(s.Rare.Cache)
	if memo == nil || s.Has(record.Fresh) {
		return false, nil
	}
	s.Flags |= record.Cached
	r.succeed(s, record.Completed, memo.Data)
	return true, nil
}

// cacheKey defaults to the parameters, which a table and a wait do not keep with their step.
func (r *run) cacheKey(s *step, node *definitions.Node) (key string, known bool, err error) {
	switch listen := node.Listen; {
	case node.Cache.Key != nil:
		return expression.EvalKey(node.Cache.Key, r.scope(s))
	case node.Kind == definitions.Decide:
		// Evaluating a table's parameters is all of its work.
		return "", false, nil
	case listen != nil && listen.Signal != "":
		// A signal is for one run, and only a key can say that another may have it too.
		return "", false, nil
	case listen != nil:
		values, err := matchValues(listen, r.scope(s))
		return meeting(r.Flow, listen.Event, listen.Fields, values), true, err
	}
	return string(r.json(s.With)), true, nil
}

func (r *run) fillCache(s *step, node *definitions.Node, output []byte) {
	if node.Cache != nil && s.More().Cache != "" && !s.Has(record.Cached) {
		r.c.remember(s.Rare.Cache, node.Cache.For, &record.Memo{Data: output})
	}
}
