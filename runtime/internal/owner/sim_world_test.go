package owner

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

var background = context.Background()

// A violation is the panic by which a simulation fails.
type violation string

func expect(holds bool, format string, args ...any) {
	if !holds {
		panic(violation(fmt.Sprintf(format, args...)))
	}
}

func check(err error) { expect(err == nil, "%v", err) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func pick[T any](w *world, options []T) T { return options[w.random.IntN(len(options))] }

// A world is everything around the core: servers, network, workers and users, driven by one seed.
type world struct {
	random *rand.Rand
	now    time.Time
	// stormy turns the faults on.
	stormy   bool
	planted  plantedFault
	settings protocol.Settings

	partitions map[int]*simPartition
	used       []*simPartition
	// streams has Braid's own under the empty name.
	streams map[string]*simStream

	// requests are sent again until they are answered; packets are the copies on their way.
	requests []*request
	packets  []*request
	serial   int
	workers  []*simWorker
	calls    []simCall
	// heard has each run's lifecycle events, without their repeats.
	heard map[string][]wire.Lifecycle
	seen  map[string]bool
	runs  []string
	// reached has the features that a check has seen at work.
	reached map[feature]bool

	*script
}

type request struct {
	inbox     string
	partition *simPartition
	data      []byte
	answered  func(*protocol.Reply)
}

// The moments at which New York's clocks skip an hour, and repeat one.
var (
	springForward = time.Date(2027, time.March, 14, 7, 0, 0, 0, time.UTC)
	fallBack      = time.Date(2027, time.November, 7, 6, 0, 0, 0, time.UTC)
)

func newWorld(seed uint64, planted plantedFault) *world {
	w := &world{
		random: rand.New(rand.NewPCG(seed, 0)), planted: planted,
		partitions: map[int]*simPartition{}, heard: map[string][]wire.Lifecycle{}, seen: map[string]bool{}, reached: map[feature]bool{},
		streams: map[string]*simStream{"": {}, "ORDERS": {}, "RETURNS": {}},
	}
	w.now = pick(w, []time.Time{springForward, fallBack}).Add(-pick(w, []time.Duration{time.Second, 20 * time.Second}))
	w.settings = protocol.DefaultSettings()
	// In one seed of three, runs yield every few steps.
	if seed%3 == 0 {
		w.settings.TurnWork = []int{1, 10, 30}[seed/3%3]
	}
	return w
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }
func (w *world) fault(percent int) bool  { return w.stormy && w.chance(percent) }

// pass moves the clock on a little, and reads it.
func (w *world) pass() time.Time {
	w.now = w.now.Add(time.Duration(1+w.random.IntN(2000)) * time.Microsecond)
	return w.now
}

func (w *world) partitionOf(flow string) *simPartition {
	n := protocol.FlowPartition(flow)
	if w.partitions[n] == nil {
		p := &simPartition{number: n, log: &simLog{simArchive: simArchive{}, world: w}, store: &simStore{}}
		p.store.unfenced = w.planted == noFence
		w.partitions[n], w.used = p, append(w.used, p)
	}
	return w.partitions[n]
}

func (w *world) send(p *simPartition, entry *protocol.Entry, answered func(*protocol.Reply)) {
	w.serial++
	entry.Reply = strconv.Itoa(w.serial)
	if entry.ID == "" && entry.Exchange == nil && entry.Starts == nil && w.planted != noRequestIDs {
		entry.ID = entry.Reply
	}
	r := &request{entry.Reply, p, must(protocol.Marshal(entry)), answered}
	w.requests, w.packets = append(w.requests, r), append(w.packets, r)
}

func (w *world) answered(inbox string, reply *protocol.Reply) {
	text := string(must(protocol.Marshal(reply)))
	expect(!strings.Contains(text, "internal error"), "%s", text)
	at := slices.IndexFunc(w.requests, func(r *request) bool { return r.inbox == inbox })
	if at < 0 || reply.Error != nil && reply.Error.Code == wire.Busy && w.stormy {
		return
	}
	r := w.requests[at]
	if w.requests = slices.Delete(w.requests, at, at+1); r.answered != nil {
		r.answered(reply)
	}
}

func (w *world) hear(data []byte) {
	if w.seen[string(data)] {
		return
	}
	w.seen[string(data)] = true
	var event wire.Lifecycle
	check(protocol.Unmarshal(data, &event))
	expect(!strings.Contains(event.Error, "internal error"), "run %s: %s", event.ID, event.Error)
	if w.heard[event.ID] == nil {
		w.runs = append(w.runs, event.ID)
	}
	w.heard[event.ID] = append(w.heard[event.ID], event)
}

// carry lets one packet arrive, out of order, twice or not at all.
func (w *world) carry() {
	if len(w.packets) == 0 {
		return
	}
	at := w.random.IntN(len(w.packets))
	packet := w.packets[at]
	if !w.fault(15) {
		w.packets = slices.Delete(w.packets, at, at+1)
	}
	if !w.fault(5) {
		packet.partition.log.store(packet.data)
	}
}

// storm takes random steps, with every kind of fault. It lasts less than a minute.
func (w *world) storm(steps int) {
	w.stormy = true
	defer func() { w.stormy = false }()
	// Five lost leases make a dead letter, which the model does not foresee.
	longPauses := 2
	for range steps {
		p := pick(w, w.used)
		switch roll := w.random.IntN(200); {
		case len(p.owners) == 0, roll < 2:
			w.takeOver(p)
		case roll < 4:
			lose := 1 + w.random.IntN(pick(w, []int{2, 8, 1000}))
			p.store.rollBack(max(len(p.store.commits)-lose, 0))
		case roll < 5 && longPauses > 0:
			longPauses--
			w.now = w.now.Add(wire.DefaultLease + time.Second)
		case roll < 10:
			w.now = w.now.Add(100 * time.Millisecond)
		case roll < 20 && len(w.requests) > 0:
			w.packets = append(w.packets, pick(w, w.requests))
		case roll < 32:
			w.act()
		case roll < 44 && w.trigger != nil:
			w.trigger.act()
		case roll < 48:
			w.callBack()
		case roll < 78:
			pick(w, w.workers).step()
		case roll < 115:
			w.carry()
		default:
			pick(w, p.owners).step()
		}
	}
}

// drain lets everything happen that can without time passing.
func (w *world) drain() {
	for round, progress := 0, true; progress; round++ {
		expect(round < 5000, "the world never comes to rest")
		if progress = len(w.requests) > 0; len(w.packets) == 0 {
			w.packets = slices.Clone(w.requests)
		}
		for len(w.packets) > 0 {
			w.carry()
			progress = true
		}
		for _, p := range w.used {
			if p.owners = p.owners[max(len(p.owners)-1, 0):]; len(p.owners) == 0 || !p.owners[0].trusted() || p.owners[0].ledger.Head().Epoch != p.epoch {
				p.owners = nil
				w.takeOver(p)
			}
			o := p.owners[0]
			for len(p.owners) > 0 && o.applyBatch() {
				progress = true
			}
			for _, chore := range o.chores() {
				progress = len(p.owners) > 0 && chore() || progress
			}
		}
		for _, worker := range w.workers {
			progress = worker.work() || progress
		}
		for w.callBack() {
			progress = true
		}
	}
}

// advance moves the clock to the next timer or callback, if that is within a limit.
func (w *world) advance(limit time.Duration) bool {
	var times []time.Time
	for _, p := range w.used {
		times = append(times, must(p.owners[0].ledger.NextTimer(w.now)))
	}
	for _, call := range w.calls {
		times = append(times, call.due)
	}
	times = slices.DeleteFunc(times, func(at time.Time) bool { return at.IsZero() || at.Sub(w.now) > limit })
	if len(times) == 0 {
		return false
	}
	if earliest := slices.MinFunc(times, time.Time.Compare); earliest.After(w.now) {
		w.now = earliest
	}
	return true
}
