package scheduler

import (
	"cmp"
	"slices"
	"time"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// Limits of one answer to a worker. It is told that more is waiting.
const (
	maxGrants     = 4096
	maxGrantBytes = 4 << 20
)

var byUrgency = [...]wire.Priority{wire.High, wire.Normal, wire.Low}

// A grant collects the leases of one exchange.
type grant struct {
	worker string
	tasks  []wire.Task
	places []record.Place
	bytes  int
}

// lines holds, by priority, the queues that a claim may take from, in the order of their turns.
type lines [len(byUrgency)][]*record.Queue

func (c *Core) linesFor(claim *wire.Claim) (queues *record.Type, found lines) {
	if queues = state.Get[record.Type](c.state, typeKey(claim.Type)); queues == nil {
		return nil, found
	}
	for _, q := range queues.Queues {
		if len(claim.Refs) == 0 || slices.Contains(claim.Refs, q.Ref) {
			found[q.Priority] = append(found[q.Priority], q)
		}
	}
	for _, line := range found {
		slices.SortFunc(line, func(a, b *record.Queue) int { return cmp.Compare(a.Served, b.Served) })
	}
	return queues, found
}

func (l *lines) depth() (depth int) {
	for _, line := range l {
		for _, q := range line {
			depth += q.Depth
		}
	}
	return depth
}

func (l *lines) mostUrgent() (wire.Priority, bool) {
	for _, priority := range byUrgency {
		if len(l[priority]) > 0 {
			return priority, true
		}
	}
	return 0, false
}

// next gives each priority its weight's share of the turns, and an unused turn to the most urgent.
func (l *lines) next(turn int) (wire.Priority, bool) {
	turn %= wire.High.Weight() + wire.Normal.Weight() + wire.Low.Weight()
	for _, priority := range byUrgency {
		if turn -= priority.Weight(); turn < 0 {
			if len(l[priority]) > 0 {
				return priority, true
			}
			break
		}
	}
	return l.mostUrgent()
}

// claim leases tasks, taking from each ref in turn. It returns the most urgent priority that is left.
func (c *Core) claim(claim *wire.Claim, g *grant) (wire.Priority, bool) {
	period := wire.DefaultLease
	if claim.LeaseMS > 0 {
		period = time.Duration(min(claim.LeaseMS, wire.MaxLease.Milliseconds())) * time.Millisecond
	}
	queues, lines := c.linesFor(claim)
	room := max(min(claim.Max, lines.depth(), maxGrants), 0)
	g.tasks, g.places = slices.Grow(g.tasks, room), slices.Grow(g.places, room)
	for end := min(len(g.tasks)+min(claim.Max, maxGrants), maxGrants); queues != nil && len(g.tasks) < end && g.bytes < maxGrantBytes; {
		priority, ok := lines.next(queues.Turn)
		if !ok {
			break
		}
		line := lines[priority]
		q := line[0]
		queues.Turn, q.Served = queues.Turn+1, c.serial()
		r, s := c.dequeue(q)
		r.guard(func() { r.lease(s, period, g) })
		switch {
		case q.Depth == 0:
			lines[priority] = line[1:]
		case len(line) > 1:
			lines[priority] = append(line[1:], q)
		}
	}
	return lines.mostUrgent()
}

func (r *run) lease(s *step, period time.Duration, g *grant) {
	node := r.node(s)
	if !r.withinRate(s, node) {
		return
	}
	r.startAttempt(s, node, record.Leased)
	s.Worker, s.Period = g.worker, period.Microseconds()
	r.renewLease(s)
	g.add(r, s)
}

func (g *grant) add(r *run, s *step) {
	node := r.node(s)
	task := wire.Task{
		Token: r.token(s), Key: r.taskKey(s), Run: r.id, Flow: r.Flow, Node: node.ID, Type: node.Type, Ref: s.Ref,
		Attempt: s.Attempt, With: r.json(s.With), TimeoutMS: node.Timeout.Milliseconds(), Trace: r.Body.Trace, Secrets: secretsOf(s),
	}
	g.tasks, g.bytes = append(g.tasks, task), g.bytes+len(task.With)
	g.places = append(g.places, record.Place{Run: r.id, Step: s.Index, N: s.Attempt})
}

func secretsOf(s *step) (secrets []wire.Secret) {
	for _, secret := range s.More().Secrets {
		secrets = append(secrets, wire.Secret(secret))
	}
	return secrets
}
