// Package memo keeps values for a time: receipts, cached outputs and recent events.
package memo

import (
	"time"

	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/timer"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// Memos are those of one partition.
type Memos struct {
	state  *state.State
	turn   *turn.Turn
	timers *timer.Timers
}

// New returns the memos in a state.
func New(s *state.State, current *turn.Turn, timers *timer.Timers) *Memos {
	return &Memos{s, current, timers}
}

// Remember keeps a memo for a time. Its one timer follows when it fires, so a later end costs no index write.
func (m *Memos) Remember(key string, life time.Duration, memo *Memo) {
	memo.Until = m.turn.After(life)
	if m.Stored(key) == nil {
		m.dropLater(key, memo)
	}
	m.state.Put(key, memo)
}

// dropLater rounds up, so that one tick drops many memos.
func (m *Memos) dropLater(key string, memo *Memo) {
	at := record.Time(memo.Until).Truncate(time.Second).Add(time.Second)
	m.timers.Add(timer.Timer{At: at.UnixMicro(), Kind: timer.Memo, Subject: key})
}

// Stored returns a memo even if its time is over. One that is damaged counts as gone.
func (m *Memos) Stored(key string) *Memo {
	memo, _ := state.Try[Memo](m.state, key)
	return memo
}

// Recall returns nil for a memo that is gone, or whose time is over.
func (m *Memos) Recall(key string) *Memo {
	if memo := m.Stored(key); memo != nil && memo.Until > m.turn.Now {
		return memo
	}
	return nil
}

// Fire drops a memo whose time is over, and any index key of the same name.
func (m *Memos) Fire(due timer.Timer) {
	if memo := m.Recall(due.Subject); memo != nil {
		m.dropLater(due.Subject, memo)
		return
	}
	m.state.Delete(due.Subject)
	m.state.Remove(due.Subject)
}

func cacheKey(name string) string { return "C/" + name }

// Cached returns a node's output from an earlier run.
func (m *Memos) Cached(name string) (output []byte, found bool) {
	if memo := m.Recall(cacheKey(name)); memo != nil {
		return memo.Data, true
	}
	return nil, false
}

// Cache keeps a node's output for a time.
func (m *Memos) Cache(name string, output []byte, life time.Duration) {
	m.Remember(cacheKey(name), life, &Memo{Data: output})
}

// Uncache forgets a node's output.
func (m *Memos) Uncache(name string) { m.state.Delete(cacheKey(name)) }
