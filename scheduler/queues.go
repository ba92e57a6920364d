package scheduler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

const (
	placesPerRow = 64
	// maxAddressQueues bounds the queues of http and mq, whose refs come from data. The rest share one.
	maxAddressQueues = 256
	maxQueueName     = 255
)

// An Announcement tells the workers of a type that tasks wait for a claim.
type Announcement struct {
	Type, Ref string
	Priority  wire.Priority
	// Tasks are the first few in the queue.
	Tasks []wire.ReadyTask
}

// A queue is a stored one with the type that it belongs to.
type queue struct {
	*record.Queue
	taskType string
}

func (r *run) priority() wire.Priority {
	switch r.flow.Priority {
	case "high":
		return wire.High
	case "low":
		return wire.Low
	}
	return wire.Normal
}

// queueName is the ref by which workers ask for a task. For http it is the host, or the connection.
func queueName(taskType, ref string, with any) string {
	if taskType == "http" {
		if raw, ok := with.(wire.JSON); ok {
			with = decode(raw)
		}
		options, _ := with.(map[string]any)
		_, address, _ := strings.Cut(ref, "://")
		address = address[:strings.IndexAny(address+"/", "/?#")]
		connection, _ := options["connection"].(string)
		ref = cmp.Or(connection, address[strings.LastIndexByte(address, '@')+1:])
	}
	if ref == "" || len(ref) > maxQueueName {
		return wire.NoRef
	}
	return ref
}

func findQueue(queues *record.Type, ref string, priority wire.Priority) int {
	return slices.IndexFunc(queues.Queues, func(q *record.Queue) bool { return q.Ref == ref && q.Priority == int(priority) })
}

func (r *run) enqueue(s *step, node *definitions.Node, with any) {
	c, priority := r.c, r.priority()
	r.setState(s, record.Queued)
	if node.QueueTimeout > 0 {
		s.Edit().Deadline = c.now + node.QueueTimeout.Microseconds()
		r.arm(s)
	}
	queues := state.Edit[record.Type](c.state, typeKey(node.Type))
	if len(queues.Queues) == 0 {
		c.meta.Types = append(c.meta.Types, node.Type)
	}
	s.Queue = queueName(node.Type, s.Ref, with)
	at := findQueue(queues, s.Queue, priority)
	if at < 0 && len(queues.Queues) >= maxAddressQueues && (node.Type == "http" || node.Type == "mq") {
		s.Queue = wire.NoRef
		at = findQueue(queues, s.Queue, priority)
	}
	if at < 0 {
		row := c.newQueueRow()
		at, queues.Queues = len(queues.Queues), append(queues.Queues, &record.Queue{Ref: s.Queue, Priority: int(priority), Head: row, Tail: row, Served: row})
	}
	q := queues.Queues[at]
	row := state.Edit[record.QueueRow](c.state, queueRowKey(q.Tail))
	if len(row.Places) == placesPerRow {
		row.Next = c.newQueueRow()
		q.Tail, row = row.Next, state.Edit[record.QueueRow](c.state, queueRowKey(row.Next))
	}
	s.Ticket, q.Depth = s.Ticket+1, q.Depth+1
	row.Places = append(row.Places, record.Place{Run: r.id, Step: s.Index, N: s.Ticket})
	if last := len(c.grown) - 1; last < 0 || c.grown[last].Queue != q {
		c.grown = append(c.grown, &queue{q, node.Type})
	}
}

func (c *Core) newQueueRow() uint64 {
	row := c.serial()
	c.state.Create(queueRowKey(row), &record.QueueRow{})
	return row
}

// leaveQueue only counts: the step's place stays in its row, and is passed over when its turn comes.
func (r *run) leaveQueue(s *step) {
	c, taskType := r.c, r.node(s).Type
	key := typeKey(taskType)
	queues := state.Edit[record.Type](c.state, key)
	at := findQueue(queues, s.Queue, r.priority())
	q := queues.Queues[at]
	if s.Queue, q.Depth = "", q.Depth-1; q.Depth > 0 {
		return
	}
	for q.Head != 0 {
		c.dropHeadRow(q)
	}
	if queues.Queues = slices.Delete(queues.Queues, at, at+1); len(queues.Queues) == 0 {
		c.state.Clear(key)
		c.meta.Types = slices.DeleteFunc(c.meta.Types, func(other string) bool { return other == taskType })
	}
}

func (c *Core) dropHeadRow(q *record.Queue) {
	key := queueRowKey(q.Head)
	q.Head, q.Offset = state.Get[record.QueueRow](c.state, key).Next, 0
	c.state.Delete(key)
}

// occupant returns, for reading, the step that still holds a place in a queue.
func (c *Core) occupant(place record.Place) (*run, *step) {
	if r := c.run(place.Run); r != nil {
		if s := r.peek(place.Step); s.State == record.Queued && s.Ticket == place.N {
			return r, s
		}
	}
	return nil, nil
}

// dequeue returns the first step of a queue that is not empty. The caller changes its state.
func (c *Core) dequeue(q *record.Queue) (*run, *step) {
	for {
		row := state.Get[record.QueueRow](c.state, queueRowKey(q.Head))
		for q.Offset < len(row.Places) {
			place := row.Places[q.Offset]
			if !c.state.Cached(place.Run) {
				c.prefetchPlaces(row.Places[q.Offset:])
			}
			q.Offset++
			if r, s := c.occupant(place); r != nil {
				return r, r.at(s.Index)
			}
		}
		c.dropHeadRow(q)
	}
}

func (c *Core) prefetchPlaces(places []record.Place) {
	var keys []string
	for _, place := range places {
		if keys = append(keys, place.Run); place.Step >= pageSize {
			keys = append(keys, partKey(pagePart, place.Run, place.Step/pageSize))
		}
	}
	c.state.Prefetch(keys...)
}

// front visits the first steps of a queue.
func (c *Core) front(q *record.Queue, count int, visit func(*run, *step)) {
	for head, offset := q.Head, q.Offset; head != 0; offset = 0 {
		row := state.Get[record.QueueRow](c.state, queueRowKey(head))
		for _, place := range row.Places[offset:] {
			if r, s := c.occupant(place); r != nil {
				visit(r, s)
				if count--; count == 0 {
					return
				}
			}
		}
		head = row.Next
	}
}

func (c *Core) announcement(q *queue) Announcement {
	const listed = 8
	a := Announcement{Type: q.taskType, Ref: q.Ref, Priority: wire.Priority(q.Priority)}
	c.front(q.Queue, listed, func(r *run, s *step) {
		a.Tasks = append(a.Tasks, wire.ReadyTask{Key: r.taskKey(s), Run: r.id, Node: r.node(s).ID})
	})
	return a
}

func (c *Core) announceGrown() {
	seen := map[*record.Queue]bool{}
	for _, q := range c.grown {
		if q.Depth > 0 && !seen[q.Queue] {
			seen[q.Queue], c.out.Ready = true, append(c.out.Ready, c.announcement(q))
		}
	}
	clear(c.grown)
	c.grown = c.grown[:0]
}

func (c *Core) allQueues() (all []*queue) {
	for _, taskType := range c.meta.Types {
		for _, q := range state.Get[record.Type](c.state, typeKey(taskType)).Queues {
			all = append(all, &queue{q, taskType})
		}
	}
	return all
}

// Backlog announces every queue that holds tasks.
func (c *Core) Backlog() (all []Announcement, err error) {
	defer failure(&err)
	for _, q := range c.allQueues() {
		all = append(all, c.announcement(q))
	}
	c.flush()
	return all, nil
}
