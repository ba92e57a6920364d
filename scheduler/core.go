// Package scheduler is Braid's core: a function from a partition's state and a batch of log
// entries to changes and effects. It has no clock, goroutine or randomness, and reads only
// through the Reader it is given, so a replay of the log gives the same state however it is batched.
package scheduler

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// Version names the scheduling rules and the stored format. A core refuses a log that a later one has owned.
const Version = 1

const cacheBudget = 16 << 20

// The shapes in which the core reads and writes its store.
type (
	// Changes are what one batch writes.
	Changes = state.Changes
	// A Pair is a record under its key.
	Pair = state.Pair
	// A Range selects keys of the ordered index.
	Range = state.Range
)

// A Reader reads what earlier batches committed.
type Reader interface {
	state.Reader
	// Chunk returns what Pack made, from a sequence of the archive, or nil if it is gone.
	Chunk(seq uint64) ([]byte, error)
}

// Logged is an entry with its place in the log.
type Logged struct {
	Seq   uint64
	Time  time.Time
	Entry *wire.Entry
}

// An Outcome is the result of a batch. Commit Changes first; only then act on the rest.
type Outcome struct {
	Changes Changes
	// Replies answer the entries, in order. A nil one needs no answer.
	Replies []*wire.Reply
	// Rows are the additions to the outbox.
	Rows []*Row
	// Ready are the queues that grew and still hold tasks.
	Ready []Announcement
	// Revoked has, by worker, the tokens of the leases that were taken away.
	Revoked map[string][]string
	// Ended are the ids of the runs that ended.
	Ended   []string
	Samples []Sample
}

// A Core schedules one partition. It is not safe for concurrent use, and is void after any error.
type Core struct {
	partition int
	reader    Reader
	state     *state.State
	meta      *record.Partition
	compiled  compiledFlows
	chunk     openChunk
	// nextTimer is no later than the earliest timer.
	nextTimer int64

	// The batch in hand.
	out *Outcome
	// lastStored is the greatest run id that the store may hold.
	lastStored string
	loaded     []*run
	grown      []*queue
	thisMinute *record.Minute

	// The entry in hand.
	seq     uint64
	now     int64
	actor   *wire.Actor
	awake   []*run
	row     Row
	letters [wire.Partitions][]wire.JSON
}

// Open returns the core of a partition whose state is behind reader.
func Open(partition int, reader Reader) (core *Core, err error) {
	defer failure(&err)
	core = &Core{partition: partition, reader: reader, state: state.New(reader, cacheBudget)}
	if core.meta = state.Get[record.Partition](core.state, partitionKey); core.meta == nil {
		core.meta = &record.Partition{MaxValue: wire.DefaultMaxValue, Sent: make([]uint64, wire.Partitions), Received: make([]uint64, wire.Partitions)}
	}
	core.now, core.lastStored = core.meta.Now, core.meta.LastRun
	return core, nil
}

// failure turns a read that failed, however deep, into an error.
func failure(err *error) {
	switch cause := recover().(type) {
	case nil:
	case state.Failure:
		*err = cause.Err
	default:
		// A store that has gone back can contradict the cache in any way, and beginning anew mends that.
		*err = fmt.Errorf("the state is not as the scheduler left it: %v\n%s", cause, debug.Stack())
	}
}

// Apply applies entries in order. It fails only if a read does, or if the log needs a later core.
func (c *Core) Apply(batch []Logged) (out *Outcome, err error) {
	defer failure(&err)
	c.out = &Outcome{Replies: make([]*wire.Reply, len(batch))}
	c.prefetch(batch)
	for i, logged := range batch {
		if own := logged.Entry.Own; own != nil && own.Core > Version {
			return nil, fmt.Errorf("%w: partition %d was last scheduled with version %d of the rules, and this release has %d; upgrade Braid",
				ErrLaterCore, c.partition, own.Core, Version)
		}
		c.seq, c.now, c.actor = logged.Seq, max(c.now, logged.Time.UnixMicro()), logged.Entry.Actor
		if fault := contain(func() { c.out.Replies[i] = c.applyOnce(logged.Entry) }); fault != nil {
			c.out.Replies[i] = &wire.Reply{Error: fault}
		}
		c.settle()
		c.closeRow()
	}
	c.meta.Now, c.lastStored = c.now, c.meta.LastRun
	c.state.Put(partitionKey, c.meta)
	c.announceGrown()
	out, c.out = c.out, nil
	out.Changes = c.flush()
	return out, nil
}

// ErrLaterCore means that the data belongs to a later release.
const ErrLaterCore wire.Code = "the data is from a later release"

func (c *Core) flush() Changes {
	for _, r := range c.loaded {
		r.unload()
	}
	clear(c.loaded)
	c.loaded, c.thisMinute = c.loaded[:0], nil
	return c.state.Flush()
}

// contain keeps a fault in the rules from stopping the partition.
func contain(work func()) (fault *wire.Error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case state.Failure:
			panic(cause)
		default:
			fault = wire.Errorf(wire.Internal, "internal error: %v", cause)
		}
	}()
	work()
	return nil
}

func (c *Core) apply(entry *wire.Entry) *wire.Reply {
	switch {
	case entry.Starts != nil:
		return c.startAll(entry.Starts)
	case entry.Command != nil && entry.Command.Hop != "":
		return c.relay(entry.ID, entry.Command)
	case entry.Command != nil:
		return &wire.Reply{Error: c.command(entry.ID, entry.Command)}
	case entry.Deploy != nil:
		return c.deploy(entry.Deploy)
	case entry.Switch != nil:
		return c.switchFlow(entry.Switch)
	case entry.Draft != nil:
		return c.saveDraft(entry.Draft)
	case entry.Redrive != nil:
		return c.redrive(entry.Redrive)
	case entry.Own != nil:
		c.own(entry.Own)
	case entry.Events != nil:
		c.route(entry.Events)
	case entry.Mail != nil:
		c.receive(entry.Mail)
	case entry.Archived != nil:
		c.archived(entry.Archived)
	case entry.Tick:
		c.tick()
	case entry.Published != 0, entry.Sent != 0:
		c.meta.Delivered = max(c.meta.Delivered, entry.Sent)
		c.published(entry.Published)
	case !entry.Expire.IsZero():
		return &wire.Reply{Count: c.expire(entry.Expire.UnixMicro())}
	default:
		return refusal(wire.Invalid, "the entry holds no request that this release knows")
	}
	return &wire.Reply{}
}

func refusal(code wire.Code, format string, args ...any) *wire.Reply {
	return &wire.Reply{Error: wire.Errorf(code, format, args...)}
}

func (c *Core) own(own *wire.Own) {
	if c.meta.Seed == nil {
		c.meta.Seed = own.Seed
	}
	if own.MaxValue > 0 {
		c.meta.MaxValue = own.MaxValue
	}
	c.meta.Resumed, c.meta.Routing = c.now, c.seq
}

// prefetch reads in one request what the batch is sure to look up.
func (c *Core) prefetch(batch []Logged) {
	var keys []string
	var reports int
	for _, logged := range batch {
		entry := logged.Entry
		if entry.ID != "" {
			keys = append(keys, receiptKey(entry.ID))
		}
		for i := range entry.Starts {
			start := &entry.Starts[i]
			if start.Run <= c.lastStored {
				keys = append(keys, start.Run)
			}
			keys = append(keys, startMarks(start)...)
		}
		if entry.Exchange != nil {
			var last string
			for i := range entry.Exchange.Reports {
				token := entry.Exchange.Reports[i].Token
				if id := token[:min(len(token), wire.RunIDLength)]; id != last && !c.state.Cached(id) {
					last, keys = id, append(keys, id)
				}
			}
			reports += len(entry.Exchange.Reports)
		}
	}
	c.state.Prefetch(keys...)
	c.out.Samples = make([]Sample, 0, reports)
}

// settle lets every run that was changed go as far as it can.
func (c *Core) settle() {
	for i := 0; i < len(c.awake); i++ {
		r := c.awake[i]
		r.guard(r.advance)
		r.awake = false
	}
	clear(c.awake)
	c.awake = c.awake[:0]
}

func (c *Core) actorName() string {
	if c.actor == nil {
		return ""
	}
	return c.actor.Name
}

func (c *Core) serial() uint64 {
	c.meta.Serial++
	return c.meta.Serial
}
