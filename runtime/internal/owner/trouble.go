package owner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/wire"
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
	// busy has when each partition's loop took up the work in hand, or 0 while it waits for some.
	// A loop that is blocked cannot report on itself, so others read this.
	busy [protocol.Partitions]atomic.Int64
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

// processStart makes an integer of the monotonic clock.
var processStart = time.Now()

func (t *troubles) working(partition int) { t.busy[partition].Store(int64(time.Since(processStart))) }
func (t *troubles) resting(partition int) { t.busy[partition].Store(0) }

// blocked is how long a partition's loop has been at one piece of work.
func (t *troubles) blocked(partition int) time.Duration {
	began := time.Duration(t.busy[partition].Load())
	if began == 0 {
		return 0
	}
	return time.Since(processStart) - began
}

func age(since time.Time) time.Duration {
	if since.IsZero() {
		return 0
	}
	return time.Since(since)
}

// describe fills in what is wrong with a scheduler's partitions, and whether the store is out of reach.
func (t *troubles) describe(member *wire.Member, mine [protocol.Partitions]bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	member.Trouble, member.Behind = map[int]string{}, map[int]float64{}
	member.Unfit = age(t.unreached) > tolerance
	for n, c := range t.partitions {
		if !mine[n] {
			continue
		}
		blocked := t.blocked(n)
		if cause := t.cause(c, blocked); cause != "" {
			member.Trouble[n] = cause
		}
		if behind := max(age(c.since), c.behind+blocked); behind > tolerance {
			member.Behind[n] = behind.Round(time.Second).Seconds()
		}
	}
}

func (t *troubles) cause(c condition, blocked time.Duration) string {
	switch {
	case t.full != nil:
		return t.full.Error()
	case errors.Is(c.fault, store.ErrFull), age(c.since) > tolerance && c.fault != nil:
		return "scheduling is interrupted: " + c.fault.Error()
	case age(t.unreached) > tolerance:
		return "the store does not answer"
	case age(c.since) > tolerance:
		return "the scheduler is catching up with its log"
	case blocked > tolerance:
		return fmt.Sprintf("the scheduler has been stuck for %s", blocked.Round(time.Second))
	case c.behind+blocked > tolerance:
		return fmt.Sprintf("the scheduler is overloaded, and %s behind its log", (c.behind + blocked).Round(time.Second))
	}
	return ""
}

// Trouble returns one reason why this process takes no new work, or nothing.
func (s *Supervisor) Trouble() string {
	var member wire.Member
	s.troubles.describe(&member, s.mine())
	for _, cause := range member.Trouble {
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
