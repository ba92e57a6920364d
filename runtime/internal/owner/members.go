package owner

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Membership only decides who tries to own what. Safety rests on the log and the fence.
const (
	heartbeat = 500 * time.Millisecond
	// silence is how long a member goes unheard before it is taken for dead.
	silence = 3 * time.Second
	// greeting is how long a new scheduler waits for the others to answer.
	greeting = 100 * time.Millisecond
)

type heard struct {
	wire.Member
	at time.Time
}

type members struct {
	self    string
	mutex   sync.Mutex
	known   map[string]heard
	looked  time.Time
	changed chan struct{}
}

func newMembers(self string) *members {
	return &members{self: self, known: map[string]heard{}, changed: make(chan struct{}, 1)}
}

func (m *members) hear(member wire.Member, now time.Time) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	_, known := m.known[member.ID]
	m.known[member.ID] = heard{member, now}
	if member.Leaving {
		delete(m.known, member.ID)
	}
	if member.Role == wire.RoleScheduler && known == member.Leaving {
		signal(m.changed)
	}
}

func (m *members) list(now time.Time) (all []wire.Member) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, member := range m.known {
		if now.Sub(member.at) <= silence {
			all = append(all, member.Member)
		}
	}
	slices.SortFunc(all, func(a, b wire.Member) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// share says which partitions are this scheduler's: they are dealt out in the order of the ids.
func (m *members) share(now time.Time) (mine [protocol.Partitions]bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	// One that was itself paused, or cannot hear its own voice, has no grounds to take the others for dead.
	if now.Sub(m.looked) > 2*heartbeat || now.Sub(m.known[m.self].at) > 3*heartbeat {
		for id, member := range m.known {
			if id != m.self {
				m.known[id] = heard{member.Member, now}
			}
		}
	}
	m.looked = now
	maps.DeleteFunc(m.known, func(_ string, member heard) bool { return now.Sub(member.at) > silence })
	ids := []string{m.self}
	for id, member := range m.known {
		if member.Role == wire.RoleScheduler && id != m.self {
			ids = append(ids, id)
		}
	}
	// If none can reach the store, the shares stay as they are.
	fit := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return m.known[id].Unfit })
	if len(fit) > 0 {
		ids = fit
	}
	slices.Sort(ids)
	for n := range mine {
		mine[n] = ids[n%len(ids)] == m.self
	}
	return mine
}

// serves reports whether any worker takes a type and ref.
func (m *members) serves(taskType, ref string) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, member := range m.known {
		if slices.ContainsFunc(member.Pools, func(pool wire.Pool) bool {
			return pool.Type == taskType && (len(pool.Refs) == 0 || slices.Contains(pool.Refs, ref))
		}) {
			return true
		}
	}
	return false
}

func (s *Supervisor) listen() (unsubscribe func(), err error) {
	subscription, err := s.Link.Conn.Subscribe(s.Link.Namespace.Presence(), func(msg *nats.Msg) {
		var member wire.Member
		if protocol.Unmarshal(msg.Data, &member) != nil {
			return
		}
		s.members.hear(member, time.Now())
		switch {
		case !member.Joining || member.ID == s.ID:
		case member.Role == wire.RoleScheduler:
			s.announce()
		default:
			for _, o := range s.owners() {
				signal(o.newWorker)
			}
		}
	})
	return func() { _ = subscription.Unsubscribe() }, err
}

func (s *Supervisor) announce() {
	member := &wire.Member{ID: s.ID, Role: wire.RoleScheduler}
	for _, o := range s.owners() {
		member.Partitions = append(member.Partitions, o.partition)
	}
	s.troubles.describe(member, s.mine())
	if s.Link.Conn.IsConnected() {
		_ = s.Link.Announce(member) // the next heartbeat tries again
	}
}
