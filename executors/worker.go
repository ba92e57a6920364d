package executors

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/braidflow/braid/executors/internal/room"
	"github.com/braidflow/braid/internal/files"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// Defaults of a worker.
const (
	// DefaultSlots lets one ref run 1,024 tasks at once, and keeps the rest for other refs.
	DefaultSlots = 1280
	DefaultDrain = 25 * time.Second
)

const (
	// resultBytes is the memory for results that are being read, or have yet to be reported.
	resultBytes = 32 << 20
	// transferBytes is the memory for the chunks of files that tasks hold.
	transferBytes = 32 << 20
)

var errUnfinished = errors.New(
	"the worker stopped with tasks unfinished or unreported; they run again when their leases end")

// Config tunes a worker. Its zero value works.
type Config struct {
	// Name appears in the history of runs. It defaults to the host's, and gets a random ending.
	Name string
	// Lease is how long a task stays this worker's if it goes silent.
	// It defaults to 15 s, and is renewed while the task runs.
	Lease time.Duration
	// Drain is how long running tasks may take to finish once Run's context ends. The rest are handed back.
	Drain  time.Duration
	Logger *zap.Logger
}

// A Worker claims tasks for its executors, runs them, and reports on them.
type Worker struct {
	config             Config
	link               *transport.Link
	id                 string
	pools              []*pool
	wake               chan struct{}
	results, transfers *room.Room
	// runners reaches those that have no task.
	runners   chan *attempt
	exchanges sync.WaitGroup

	mutex      sync.Mutex
	partitions [protocol.Partitions]partition
	running    map[string]*attempt
	// revokedEarly has the tokens that were revoked while no attempt held them. If the grant was merely
	// overtaken, its lease is renewed at once, and the refusal cancels it.
	revokedEarly map[string]time.Time
	draining     bool
}

// New returns a worker with no executors.
func New(l *link.Link, config Config) *Worker {
	host, _ := os.Hostname() // the name is only a label
	config.Name = cmp.Or(config.Name, host, "worker")
	config.Lease = cmp.Or(config.Lease, wire.DefaultLease)
	config.Drain = cmp.Or(config.Drain, DefaultDrain)
	config.Logger = cmp.Or(config.Logger, zap.NewNop())
	return &Worker{
		config:       config,
		link:         (*transport.Link)(l),
		id:           fmt.Sprintf("%.60s-%s", config.Name, strings.ToLower(rand.Text()[:8])),
		wake:         make(chan struct{}, 1),
		results:      room.New(resultBytes),
		transfers:    room.New(transferBytes),
		runners:      make(chan *attempt),
		running:      map[string]*attempt{},
		revokedEarly: map[string]time.Time{},
	}
}

// Handle gives the tasks of a type to an executor, up to slots at once; 0 is DefaultSlots. Call it before Run.
func (w *Worker) Handle(taskType string, executor Executor, slots int) {
	slots = cmp.Or(slots, DefaultSlots)
	w.pools = append(w.pools, &pool{Pool: wire.Pool{Type: taskType, Slots: slots}, executor: executor})
}

// Run works until ctx ends, and then drains: it claims nothing more, and finishes what it has.
func (w *Worker) Run(ctx context.Context) error {
	if w.config.Lease < time.Millisecond {
		return fmt.Errorf("a lease of %v is too short", w.config.Lease)
	}
	secrets.Load()
	revocations, err := w.link.Conn.Subscribe(w.link.Namespace.Worker(w.id), w.cancelRevoked)
	if err != nil {
		return err
	}
	defer func() { _ = revocations.Unsubscribe() }() // it fails only on a closed connection
	for _, p := range w.pools {
		stop, err := w.open(p)
		if err != nil {
			return err
		}
		defer stop()
	}
	w.announce(wire.Member{Joining: true})
	defer w.announce(wire.Member{Leaving: true})
	return w.loop(ctx)
}

func (w *Worker) loop(ctx context.Context) error {
	// Tasks and their reports outlive ctx.
	tasks := files.NewContext(context.WithoutCancel(ctx), files.New(w.link))
	exchanges, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer w.stopRunners()
	defer hangUp()
	defer w.abandon()

	chores := time.NewTicker(min(time.Second, w.config.Lease/4))
	defer chores.Stop()
	// reportTime is how long abandoned tasks have to return, and be handed back.
	const reportTime = 3 * time.Second
	var overdue, giveUp <-chan time.Time
	for stop := ctx.Done(); ; {
		select {
		case <-w.wake:
			// Tasks that are about to end get to share the next exchange.
			runtime.Gosched()
		case now := <-chores.C:
			if w.link.Conn.IsClosed() {
				return errors.Join(errors.New("the worker's connection to NATS was closed"), w.link.Conn.LastError())
			}
			w.update(func() {
				w.expire(now)
				w.renewLeases(now)
			})
			w.announce(wire.Member{})
		case <-stop:
			stop = nil
			overdue = time.After(w.config.Drain)
			w.update(func() { w.draining = true })
		case <-overdue:
			giveUp = time.After(reportTime)
			w.abandon()
		case <-giveUp:
			return errUnfinished
		}
		w.dispatch(exchanges, tasks)
		if stop == nil && w.idle() {
			return nil
		}
	}
}

// update makes a change under the mutex, and has the loop act on it.
func (w *Worker) update(change func()) {
	w.mutex.Lock()
	change()
	w.mutex.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Worker) announce(member wire.Member) {
	member.ID = w.id
	member.Role = wire.RoleWorker
	w.mutex.Lock()
	for _, p := range w.pools {
		p.Busy = p.slots.Tasks()
		member.Pools = append(member.Pools, p.Pool)
	}
	w.mutex.Unlock()
	if w.link.Conn.IsConnected() {
		_ = w.link.Announce(&member) // it is repeated every second
	}
}

// abandon cancels the tasks that are running, and admits no more.
func (w *Worker) abandon() {
	w.update(func() {
		w.draining = true
		for _, a := range w.running {
			a.cancel(errShutdown)
		}
	})
}
