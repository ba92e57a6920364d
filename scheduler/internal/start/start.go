// Package start makes runs, once for each key, whoever asks.
package start

import (
	"cmp"

	"github.com/google/uuid"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/catalog"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/stats"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// An Origin is a request for a run, from wherever it comes.
type Origin struct {
	protocol.Start
	// Aliases are those that the run gets besides its keys'.
	Aliases []string
	// First replaces the flow's first nodes.
	First *plan.Node
	// Event is the one that triggered the run, and Gather the debounce.
	Event  *protocol.Event
	Gather string
	// Ancestors ends with the parent, whose step waits for the run.
	Ancestors  []string
	ParentStep int
	// Branch is the parent's, and Chain the parent's or the event's.
	Branch, Chain string
}

// A Starter is that of one partition.
type Starter struct {
	partition int
	turn      *turn.Turn
	catalog   *catalog.Catalog
	runs      *runs.Table
	stats     *stats.Stats
}

// New returns a starter.
func New(partition int, current *turn.Turn, flows *catalog.Catalog, table *runs.Table, counts *stats.Stats) *Starter {
	return &Starter{partition, current, flows, table, counts}
}

// Aliases appends those that a start's keys stand for.
func Aliases(aliases []string, start *protocol.Start) []string {
	if start.Key != "" {
		aliases = append(aliases, runs.BusinessAlias(start.Flow, start.Key))
	}
	if start.IdempotencyKey != "" {
		aliases = append(aliases, runs.RequestAlias(start.Flow, start.IdempotencyKey))
	}
	return aliases
}

func refusal(code wire.Code, format string, args ...any) protocol.Started {
	return protocol.Started{Error: wire.Errorf(code, format, args...)}
}

// Request is Start for a caller, who has chosen the run's id.
func (s *Starter) Request(start protocol.Start) protocol.Started {
	partition, named := protocol.RunPartition(start.Run)
	if !named || partition != s.partition || len(start.Run) != protocol.RunIDLength || uuid.Validate(start.Run) != nil {
		return refusal(wire.Invalid, "%.80q is not a run id for partition %d", start.Run, s.partition)
	}
	if s.runs.Has(start.Run) {
		return protocol.Started{Run: start.Run}
	}
	if err := s.turn.CheckValue("the input", start.Input); err != nil {
		return refusal(wire.TooLarge, "%v", err)
	}
	start.Actor = cmp.Or(start.Actor, s.turn.Actor)
	return s.Start(&Origin{Start: start})
}

// Start makes a run, unless one of its aliases has one.
func (s *Starter) Start(o *Origin) protocol.Started {
	aliases := Aliases(o.Aliases, &o.Start)
	for _, alias := range aliases {
		if refused := s.runs.CheckAlias(alias); refused != nil {
			return protocol.Started{Error: refused}
		}
		if earlier, _ := s.runs.Alias(alias); earlier != "" {
			return protocol.Started{Run: earlier, Existed: true}
		}
	}
	flow, version, refused := s.catalog.Resolve(o.Flow, o.Version)
	switch {
	case refused != nil:
		return protocol.Started{Error: refused}
	case o.Version == 0 && s.catalog.Disabled(o.Flow):
		return refusal(wire.Conflict, "the flow %q is disabled", o.Flow)
	case len(o.Key) > record.MaxKey:
		return refusal(wire.Invalid, "the business key is %d bytes, and the limit is %d", len(o.Key), record.MaxKey)
	}
	r := s.runs.Make(o.Run, flow, o.header(flow, version, s.turn.Now))
	input, err := r.CheckInput(o.Input)
	if err != nil {
		return refusal(wire.Invalid, "the input of %q: %v", flow.ID, err)
	}
	first := flow.Starts
	if o.First != nil {
		first = []*plan.Node{o.First}
	}
	s.stats.Started()
	s.runs.Change(r, func() { r.Launch(input, first) })
	// A run that was skipped has not used up its keys.
	if r.Body.Closing == "" {
		s.runs.Name(r, aliases)
	}
	return protocol.Started{Run: r.ID}
}

func (o *Origin) header(flow *plan.Flow, version int, now int64) record.Run {
	body := &record.Body{Trace: record.Shorten(o.Trace, record.MaxKey), Stamp: now, Gather: o.Gather, ParentStep: o.ParentStep}
	body.Chain = o.Chain
	if o.Ancestors != nil && o.Branch != o.Ancestors[0] {
		body.Branch = o.Branch
	}
	if o.Event != nil && o.Event.Seq != 0 {
		body.Since = o.Event.Time.UnixMicro()
		body.Cause = o.Event.Seq
	}
	header := record.Run{Flow: flow.ID, Version: version, Key: o.Key, Created: now, Ancestors: o.Ancestors, Body: body}
	if o.Actor != nil {
		header.Initiator = o.Actor.Name
	}
	return header
}
