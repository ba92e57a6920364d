package owner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/store"
)

const (
	// tolerance is how long callers are kept waiting, by a backlog or an outage, before they are refused instead.
	tolerance    = 5 * time.Second
	roomInterval = 500 * time.Millisecond
)

// troubles knows why partitions should take no new work.
type troubles struct {
	mutex sync.Mutex
	// full says what has no room.
	full error
	// unreached is since when the store has not answered.
	unreached  time.Time
	partitions [protocol.Partitions]condition
}

type condition struct {
	// since is when the partition stopped being served here, and fault the latest reason.
	since time.Time
	fault error
	// behind is how long its entries wait in the log.
	behind time.Duration
}

func (t *troubles) change(edit func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	edit()
}

func (t *troubles) set(partition int, c condition) {
	t.change(func() { t.partitions[partition] = c })
}

// interrupted notes that a partition is not served. It reports whether the fault is news.
func (t *troubles) interrupted(partition int, fault error) (news bool) {
	t.change(func() {
		c := &t.partitions[partition]
		if c.since.IsZero() {
			c.since = time.Now()
		}
		news = c.fault == nil || fault != nil && c.fault.Error() != fault.Error()
		c.fault = fault
	})
	return news
}

func (t *troubles) hasRoom() (room bool) {
	t.change(func() { room = t.full == nil })
	return room
}

// describe returns the causes by partition, and whether the store is out of reach.
func (t *troubles) describe(mine [protocol.Partitions]bool) (causes map[int]string, unfit bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	overdue := func(since time.Time) bool { return !since.IsZero() && time.Since(since) > tolerance }
	causes = map[int]string{}
	unfit = overdue(t.unreached)
	for n, c := range t.partitions {
		switch {
		case !mine[n]:
		case t.full != nil:
			causes[n] = t.full.Error()
		case errors.Is(c.fault, store.ErrFull), overdue(c.since) && c.fault != nil:
			causes[n] = "scheduling is interrupted: " + c.fault.Error()
		case unfit:
			causes[n] = "the store does not answer"
		case overdue(c.since):
			causes[n] = "the scheduler is catching up with its log"
		case c.behind > tolerance:
			causes[n] = fmt.Sprintf("the scheduler is overloaded, and %s behind its log", c.behind.Round(time.Second))
		}
	}
	return causes, unfit
}

// Trouble returns one reason why this process takes no new work, or nothing.
func (s *Supervisor) Trouble() string {
	causes, _ := s.troubles.describe(s.mine())
	for _, cause := range causes {
		return cause
	}
	return ""
}

func (s *Supervisor) watchRoom(ctx context.Context) {
	t := &s.troubles
	for more := true; more; more = backoff.Sleep(ctx, roomInterval) {
		t.change(func() {
			if t.unreached.IsZero() {
				t.unreached = time.Now()
			}
		})
		full := s.Store.Room(ctx)
		if full != nil && !errors.Is(full, store.ErrFull) {
			continue
		}
		if full == nil && s.Room != nil {
			full = s.Room()
		}
		if hadRoom := t.hasRoom(); hadRoom && full != nil {
			s.Logger.Warn("new work is refused until there is room", zap.Error(full))
		} else if !hadRoom && full == nil {
			s.Logger.Info("there is room again")
		}
		t.change(func() {
			t.full = full
			t.unreached = time.Time{}
		})
	}
}
