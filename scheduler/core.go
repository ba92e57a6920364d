// Package scheduler is Braid's core: a function from a partition's state and a batch of log
// entries to changes and effects. It has no clock, goroutine or randomness, and reads only
// through the Reader it is given, so a replay of the log gives the same state however it is batched.
//
// This package only connects the parts under internal, each of which owns its own keys.
package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/catalog"
	"github.com/braidflow/braid/scheduler/internal/chain"
	"github.com/braidflow/braid/scheduler/internal/correlate"
	"github.com/braidflow/braid/scheduler/internal/exchange"
	"github.com/braidflow/braid/scheduler/internal/ids"
	"github.com/braidflow/braid/scheduler/internal/limit"
	"github.com/braidflow/braid/scheduler/internal/mailbox"
	"github.com/braidflow/braid/scheduler/internal/memo"
	"github.com/braidflow/braid/scheduler/internal/outbox"
	"github.com/braidflow/braid/scheduler/internal/queue"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/refusal"
	"github.com/braidflow/braid/scheduler/internal/route"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/start"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/stats"
	"github.com/braidflow/braid/scheduler/internal/timer"
	"github.com/braidflow/braid/scheduler/internal/tree"
	"github.com/braidflow/braid/scheduler/internal/trigger"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// Version names the scheduling rules and the stored format.
const Version = 2

// ErrLaterRelease means that the data belongs to a later release.
const ErrLaterRelease wire.Code = "the data is from a later release"

const (
	cacheBudget = 16 << 20
	// firstMaxValue holds until an owner logs a limit.
	firstMaxValue = 512 << 10
)

// A Reader reads what earlier batches committed.
type Reader interface {
	state.Reader
	runs.Archive
}

// A Core schedules one partition. It is not safe for concurrent use, and is void after any error.
type Core struct {
	partition int
	reader    Reader
	state     *state.State
	head      state.Pinned[head, *head]
	turn      *turn.Turn
	// out is that of the batch in hand.
	out *Outcome
	// queueDamage is what the next turn must mend.
	queueDamage *state.Damage
	// resuming is set if the last tick spent its budget, as the next then will. It only decides where batches end.
	resuming bool

	ids        *ids.IDs
	timers     *timer.Timers
	held       *timer.Timers
	memos      *memo.Memos
	stats      *stats.Stats
	outbox     *outbox.Outbox
	mailbox    *mailbox.Mailbox
	trees      *tree.Trees
	catalog    *catalog.Catalog
	runs       *runs.Table
	slots      *limit.Slots
	rates      *limit.Rates
	queues     *queue.Queues
	desk       *exchange.Desk
	starter    *start.Starter
	routes     *route.Routes
	refusals   *refusal.Refusals
	triggers   *trigger.Triggers
	correlator *correlate.Correlator
}

// Open returns the core of a partition whose state, in today's format, is behind reader.
func Open(partition int, reader Reader) (*Core, error) {
	c := &Core{partition: partition, reader: reader}
	if err := c.load(); err != nil {
		return nil, err
	}
	return c, nil
}

// load begins from what the store holds, with nothing cached.
func (c *Core) load() (err error) {
	defer failure(&err)
	c.state = state.New(c.reader, cacheBudget)
	c.head = state.Pin[head](c.state, "partition")
	if err := c.checkRules(c.head.Get().Rules); err != nil {
		return err
	}
	c.turn = &turn.Turn{Now: c.head.Get().Now, Settings: protocol.Settings{MaxValue: firstMaxValue}}
	if stored := state.Load[record.Blob](c.state, settingsKey).Data; len(stored) > 0 {
		if err := protocol.Unmarshal(stored, &c.turn.Settings); err != nil {
			return fmt.Errorf("the stored settings are damaged: %w", err)
		}
	}
	c.connect()
	return nil
}

// connect makes the parts. Each is given only ones that were made before it.
func (c *Core) connect() {
	s := c.state
	c.ids = ids.New(c.partition, s, c.turn)
	c.timers = timer.New(s, timer.Running)
	c.held = timer.New(s, timer.Held)
	c.memos = memo.New(s, c.turn, c.timers)
	c.stats = stats.New(s, c.turn)
	c.outbox = outbox.New(s)
	c.mailbox = mailbox.New(c.partition, s, c.turn, c.outbox)
	c.catalog = catalog.New(c.partition, s, c.turn)
	c.runs = runs.New(s, c.turn, c.catalog, c.timers, c.reader, c.carryOut)
	c.trees = tree.New(s, c.turn, c.mailbox, c.runs)
	c.slots = limit.NewSlots(s, c.ids, c.runs)
	c.rates = limit.NewRates(s, c.turn, c.timers, c.runs)
	c.queues = queue.New(s, c.ids, c.runs)
	c.desk = exchange.New(c.ids, c.memos, c.runs, c.queues, c.rates)
	c.starter = start.New(c.partition, c.turn, c.catalog, c.runs, c.stats)
	c.routes = route.New(s, c.turn)
	c.refusals = refusal.New(c.partition, s, c.turn, c.ids, c.stats)
	c.correlator = correlate.New(s, c.memos, c.runs)
	c.triggers = &trigger.Triggers{
		State: s, Turn: c.turn, IDs: c.ids, Timers: c.timers, Chains: chain.New(c.turn, c.memos),
		Catalog: c.catalog, Runs: c.runs, Starter: c.starter, Refusals: c.refusals,
	}
}

func (c *Core) checkRules(rules int) error {
	if rules <= Version {
		return nil
	}
	const format = "%w: partition %d was last scheduled with version %d of the rules, and this release has %d; upgrade Braid"
	return fmt.Errorf(format, ErrLaterRelease, c.partition, rules, Version)
}

// Rules returns the version of the rules that the log has reached, or 0 before its first owner.
func (c *Core) Rules() int { return c.head.Get().Rules }

// own begins a term. An earlier release cannot take a partition back, so its attempt changes nothing.
func (c *Core) own(own *protocol.Own) {
	if own.Rules < c.Rules() {
		return
	}
	stored := c.head.Edit()
	stored.Rules = own.Rules
	stored.Resumed = c.turn.Now
	maxValue := cmp.Or(max(own.MaxValue, 0), c.turn.MaxValue)
	c.turn.Settings = own.Settings
	c.turn.MaxValue = maxValue
	c.state.Put(settingsKey, &record.Blob{Data: protocol.MustMarshal(c.turn.Settings)})
	c.ids.Seed(own.Seed)
	c.routes.NewEpoch()
}

// failure turns a read that failed, however deep, into an error.
func failure(err *error) {
	switch cause := recover().(type) {
	case nil:
	case state.Failure:
		*err = cause.Err
		if _, damaged := errors.AsType[*state.Damage](cause.Err); damaged {
			*err = fmt.Errorf("%w; %s", cause.Err, damageRemedy)
		}
	default:
		// A store that has gone back can contradict the cache in any way, and beginning anew mends that.
		*err = fmt.Errorf("the state is not as the scheduler left it: %v\n%s", cause, debug.Stack())
	}
}

func (c *Core) flush() Changes {
	c.runs.EndBatch()
	return c.state.Flush()
}
