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

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// Defaults of a worker.
const (
	DefaultSlots = 1024
	DefaultDrain = 25 * time.Second
)

// Config tunes a worker. Its zero value works.
type Config struct {
	// Name appears in the history of runs. It defaults to the host's, and gets a random ending.
	Name string
	// Lease is how long a task stays this worker's if it goes silent. It defaults to 15 s, and is renewed while the task runs.
	Lease time.Duration
	// Drain is how long running tasks may take to finish once Run's context ends. The rest are handed back.
	Drain  time.Duration
	Logger *zap.Logger
}

// A Worker claims tasks for its executors, runs them, and reports on them.
type Worker struct {
	config Config
	link   *transport.Link
	id     string
	pools  []*pool
	wake   chan struct{}

	mutex      sync.Mutex
	partitions [protocol.Partitions]partition
	running    map[string]*attempt
	// doubted has the tokens that were revoked while no attempt held them. If the grant was merely
	// overtaken, its lease is renewed at once, and the refusal cancels it.
	doubted  map[string]time.Time
	draining bool
}

// A pool is the slots of one type.
type pool struct {
	wire.Pool
	executor Executor
	// reserved counts the slots that claims on their way have asked for.
	reserved int
	demand   [protocol.Partitions]demand
}

// New returns a worker with no executors.
func New(l *link.Link, config Config) *Worker {
	host, _ := os.Hostname() // the name is only a label
	config.Lease, config.Drain, config.Logger = cmp.Or(config.Lease, wire.DefaultLease), cmp.Or(config.Drain, DefaultDrain), cmp.Or(config.Logger, zap.NewNop())
	id := fmt.Sprintf("%.60s-%s", cmp.Or(config.Name, host, "worker"), strings.ToLower(rand.Text()[:8]))
	return &Worker{config: config, link: (*transport.Link)(l), id: id, wake: make(chan struct{}, 1), running: map[string]*attempt{}, doubted: map[string]time.Time{}}
}

// Handle gives the tasks of a type to an executor, up to slots at once; 0 is DefaultSlots. Call it before Run.
func (w *Worker) Handle(taskType string, executor Executor, slots int) {
	w.pools = append(w.pools, &pool{Pool: wire.Pool{Type: taskType, Slots: cmp.Or(slots, DefaultSlots)}, executor: executor})
}

// Run works until ctx ends, and then drains: it claims nothing more, and finishes what it has.
func (w *Worker) Run(ctx context.Context) error {
	if w.config.Lease < time.Millisecond {
		return fmt.Errorf("a lease of %v is too short", w.config.Lease)
	}
	secrets.Load()
	unsubscribe, err := w.subscribe()
	defer unsubscribe()
	if err != nil {
		return err
	}
	// Tasks and their reports outlive ctx.
	tasks, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	exchanges, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer abandon(errShutdown)
	w.announce(wire.Member{Joining: true})
	defer w.announce(wire.Member{Leaving: true})

	chores := time.NewTicker(min(time.Second, w.config.Lease/4))
	defer chores.Stop()
	const lastWords = 3 * time.Second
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
			w.keepLeases(now)
			w.announce(wire.Member{})
		case <-stop:
			stop, overdue = nil, time.After(w.config.Drain)
			w.locked(func() { w.draining = true })
		case <-overdue:
			giveUp = time.After(lastWords)
			abandon(errShutdown)
		case <-giveUp:
			return errors.New("the worker stopped with tasks unfinished or unreported; they run again when their leases end")
		}
		if idle := w.dispatch(exchanges, tasks); idle && stop == nil {
			return nil
		}
	}
}

func (w *Worker) locked(change func()) {
	w.mutex.Lock()
	change()
	w.mutex.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Worker) subscribe() (unsubscribe func(), err error) {
	var subscriptions []*nats.Subscription
	listen := func(subject string, handle nats.MsgHandler) {
		if subscription, failed := w.link.Conn.Subscribe(subject, handle); failed != nil {
			err = failed
		} else {
			subscriptions = append(subscriptions, subscription)
		}
	}
	listen(w.link.Namespace.Worker(w.id), w.revoked)
	for _, p := range w.pools {
		refs := []string{""}
		if selective, ok := p.executor.(Selective); ok {
			if p.Refs = selective.Refs(); len(p.Refs) == 0 {
				err = fmt.Errorf("the executor of the type %q has nothing registered", p.Type)
			}
			refs = p.Refs
		}
		if p.Slots < 0 {
			err = fmt.Errorf("the type %q has %d slots; it needs at least one", p.Type, p.Slots)
		}
		for _, ref := range refs {
			listen(w.link.Namespace.Tasks(p.Type, ref), func(msg *nats.Msg) {
				if n, priority, ok := protocol.ParseBacklog(msg.Header.Get(protocol.HeaderBacklog)); ok {
					w.locked(func() { p.demand[n].raise(priority) })
				}
			})
		}
	}
	return func() {
		for _, subscription := range subscriptions {
			_ = subscription.Unsubscribe() // it fails only on a closed connection
		}
	}, err
}

func (w *Worker) announce(member wire.Member) {
	member.ID, member.Role = w.id, wire.RoleWorker
	w.mutex.Lock()
	for _, p := range w.pools {
		member.Pools = append(member.Pools, p.Pool)
	}
	w.mutex.Unlock()
	if w.link.Conn.IsConnected() {
		_ = w.link.Announce(&member) // it is repeated every second
	}
}
