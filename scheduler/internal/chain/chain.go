// Package chain follows runs that start one another through events, and ends those that would never stop.
// A chain travels as text: in a run, in its children's starts, and in a header of the events that they cause.
package chain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/memo"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

const (
	// maxText is more than the longest chain needs. A header may hold anything.
	maxText = 4 << 10
	// markLength is how much of a digest stands for a flow.
	markLength = 6
	// countLife is how long after a chain's last return to a flow they are still counted.
	countLife = 24 * time.Hour
)

// A chain is written "ORIGIN LENGTH FLOW...", and before its first link as the origin alone.
type chain struct {
	// origin stands for the run or event that began it.
	origin string
	// length counts the runs that events have started since, each through the one before.
	length int
	// flows marks theirs, once each.
	flows []string
}

// parse takes what is no chain for the beginning of one.
func parse(text, origin string) chain {
	words := strings.Fields(text)
	if len(words) == 0 || len(text) > maxText {
		return chain{origin: origin}
	}
	c := chain{origin: words[0]}
	if len(words) > 1 {
		length, _ := strconv.ParseUint(words[1], 10, 16)
		c.length = int(length)
		c.flows = words[2:]
	}
	return c
}

func (c chain) String() string {
	return c.origin + " " + strconv.Itoa(c.length) + " " + strings.Join(c.flows, " ")
}

// Chains are those that reach one partition's flows.
type Chains struct {
	turn  *turn.Turn
	memos *memo.Memos
}

// New returns the chains of a partition.
func New(current *turn.Turn, memos *memo.Memos) *Chains { return &Chains{current, memos} }

// Extend returns the chain of a run that an event starts, or why it may not.
func (cs *Chains) Extend(text, flow string, eventSeq uint64) (string, error) {
	if cs.turn.MaxChain == 0 {
		return "", nil
	}
	c := parse(text, key.Digest(flow, key.Ordered(eventSeq)))
	if c.length >= cs.turn.MaxChain {
		const format = "the event ends a chain of %d runs that started one another, which is the limit; " +
			"does a flow emit its own trigger?"
		return "", fmt.Errorf(format, cs.turn.MaxChain)
	}
	c.length++
	if mark := key.Digest(flow)[:markLength]; !slices.Contains(c.flows, mark) {
		c.flows = append(c.flows, mark)
		return c.String(), nil
	}
	return c.String(), cs.countReturn(c.origin, flow)
}

// countReturn bounds a chain that branches, which its length does not. Only a loop returns to a flow,
// so any other fan-out is free; and all of a flow's runs start here, however the branches came about.
func (cs *Chains) countReturn(origin, flow string) error {
	name, returns := "W/"+key.Digest(origin, flow), 0
	if counted := cs.memos.Recall(name); counted != nil {
		returns, _ = strconv.Atoi(string(counted.Data)) // written below
	}
	if returns >= cs.turn.MaxReturns {
		const format = "the event is part of a chain of runs that has come back to this flow %d times, which is the limit; " +
			"does a flow emit its own trigger?"
		return fmt.Errorf(format, cs.turn.MaxReturns)
	}
	cs.memos.Remember(name, countLife, &memo.Memo{Data: strconv.AppendInt(nil, int64(returns+1), 10)})
	return nil
}
