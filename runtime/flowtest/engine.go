// Package flowtest runs flows with no servers: on the real scheduler, with mocked tasks and a
// virtual clock. Use an Engine in Go tests, and RunFile for the files that `braid test` reads.
package flowtest

import (
	"slices"
	"time"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/files"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/internal/filestore"
	"github.com/braidflow/braid/runtime/internal/store/memstore"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// Config sets up an Engine. Its zero value works.
type Config struct {
	// Now is where the clock starts. It defaults to midnight UTC on 1 January 2030.
	Now time.Time
	// Forgetful restarts the scheduler before every entry, to show that nothing depends on its memory.
	Forgetful bool
}

// An Engine is a whole installation in memory. Each call returns when nothing more can happen
// until the clock moves. It is not safe for concurrent use.
type Engine struct {
	// Calls are the tasks that have been handed out, and Lifecycle the events published, in order.
	Calls     []Call
	Lifecycle []wire.Lifecycle

	config     Config
	now        time.Time
	partitions [protocol.Partitions]*partition
	// effects wait to be looped back into the logs.
	effects []scheduler.Effect
	// serial numbers events and run ids.
	serial uint64

	mocks     map[string][]Mock
	executors map[string]executors.Executor
	files     *files.Client
	offline   bool
	// backlog has the types of which a partition may have queued tasks.
	backlog [protocol.Partitions][]string
	open    []*attempt
	counts  map[string]int
	items   map[string]int
}

// New returns an engine with no flows.
func New(config Config) *Engine {
	e := &Engine{
		config: config, now: config.Now.UTC(), mocks: map[string][]Mock{}, executors: map[string]executors.Executor{},
		counts: map[string]int{}, items: map[string]int{},
		files: files.Local(filestore.Store{Blobs: &blob.Memory{}}.Answer),
	}
	if e.now.IsZero() {
		e.now = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	for n := range e.partitions {
		e.partitions[n] = &partition{number: n, archive: memstore.Archive{}}
		e.partitions[n].restart()
		own := protocol.Own{Rules: scheduler.Version, Seed: []byte("flowtest"), Settings: protocol.DefaultSettings()}
		e.apply(n, &protocol.Entry{Own: &own})
	}
	return e
}

// settle does all that can be done at the present time.
func (e *Engine) settle() {
	for e.deliver() || e.work() || e.tick() {
	}
}

// deliver loops the effects back, as the broker would.
func (e *Engine) deliver() bool {
	effects := e.effects
	e.effects = nil
	for _, effect := range effects {
		switch effect.Kind {
		case scheduler.MailEffect:
			e.apply(effect.Partition, decoded[protocol.Entry](effect.Data))
		case scheduler.EventEffect:
			e.route("", protocol.Event{Name: effect.Name, ID: effect.ID, Data: effect.Data, Chain: effect.Chain})
		default:
			e.Lifecycle = append(e.Lifecycle, *decoded[wire.Lifecycle](effect.Data))
		}
	}
	return effects != nil
}

func decoded[T any](data []byte) *T {
	message := new(T)
	return must(message, protocol.Unmarshal(data, message))
}

func (e *Engine) route(stream string, event protocol.Event) {
	event.Seq = e.next()
	event.Time = e.now
	reads := func(feed scheduler.Feed) bool { return feed.Stream == stream }
	for n, p := range e.partitions {
		if !slices.ContainsFunc(must(p.ledger.Feeds()), reads) {
			continue
		}
		batch := &protocol.Events{Epoch: p.ledger.Routing(), Stream: stream, Through: event.Seq, Events: []protocol.Event{event}}
		e.apply(n, &protocol.Entry{Events: batch})
	}
}

// next moves the clock by a microsecond, since an event counts for a run only if it comes after the start.
func (e *Engine) next() uint64 {
	e.serial++
	e.now = e.now.Add(time.Microsecond)
	return e.serial
}
