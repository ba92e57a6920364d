package scheduler

import (
	"cmp"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/migration"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/turn"
	"github.com/braidflow/braid/scheduler/internal/view"
)

// Query answers a read between batches. It changes nothing.
func (c *Core) Query(query *protocol.Query, served Served) (answer *protocol.Answer, err error) {
	defer failure(&err)
	// A damaged run that spoils one try is out of the way at the next.
	for found := -1; found < c.runs.Found(); {
		found = c.runs.Found()
		answer = c.try(query, served)
	}
	c.flush()
	return answer, nil
}

func (c *Core) try(query *protocol.Query, served Served) *protocol.Answer {
	answer := &protocol.Answer{}
	var fault *wire.Error
	// A read has changed nothing, so no damage that it meets need end the term.
	damage := state.Catch(func() { fault = turn.Contain(func() { c.ask(query, served, answer) }) })
	if c.mendsLater(damage) {
		fault = wire.Errorf(wire.Unavailable, "%v; try again once the queues have been built again", damage)
	} else if damage != nil {
		fault = wire.Errorf(wire.Internal, "%v; %s", damage, damageRemedy)
	}
	if refused := cmp.Or(fault, answer.Error); refused != nil {
		return &protocol.Answer{Error: refused}
	}
	return answer
}

func (c *Core) ask(query *protocol.Query, served Served, answer *protocol.Answer) {
	about := func(id string, describe func(*run.Run)) {
		r, refused := c.runs.Read(id)
		answer.Error = refused
		if refused == nil {
			describe(r)
		}
	}
	switch {
	case query.Run != nil && c.runs.IsAside(query.Run.ID):
		answer.Run = new(view.Summary(c.runs.Header(query.Run.ID)))
	case query.Run != nil:
		about(query.Run.ID, func(r *run.Run) { answer.Run = view.Run(r, query.Run.Brief) })
	case query.History != nil:
		about(query.History.Run, func(r *run.Run) { answer.History = view.History(r, query.History) })
	case query.Explain != "":
		about(query.Explain, func(r *run.Run) { answer.Explanation = view.Explain(r, c.slots, served) })
	case query.Migration != nil:
		about(query.Migration.Run, func(r *run.Run) { answer.Migration, answer.Error = c.describeMigration(r, query.Migration) })
	case query.Runs != nil:
		for _, r := range c.runs.List(query.Runs) {
			answer.Runs = append(answer.Runs, view.Summary(r))
		}
	case query.Dead != nil:
		for r, s := range c.runs.DeadLetters(query.Dead) {
			answer.Dead = append(answer.Dead, view.DeadLetter(r, s))
		}
	case query.Flows:
		answer.Flows = c.catalog.List()
	case query.Flow != nil:
		answer.Source, answer.Plan, answer.Error = c.catalog.Source(query.Flow)
	case query.Draft != "":
		answer.Draft, answer.Error = c.catalog.Draft(query.Draft)
	case query.Streams != "":
		answer.Streams = c.routes.Streams(query.Streams)
	case query.Inbox != nil:
		answer.Items = view.Inbox(c.state, c.runs, query.Inbox)
	case query.Refusals != nil:
		answer.Refusals = c.refusals.List(query.Refusals)
	case query.Stats != nil:
		answer.Stats = &wire.Stats{Queues: c.queues.List(), Minutes: c.stats.Minutes(*query.Stats)}
		answer.Stats.OpenRuns, answer.Stats.DeadLetters = c.runs.Counts()
		answer.Stats.SetAside = c.runs.Aside()
	case query.Backlog != nil:
		lines := c.queues.For(query.Backlog)
		if priority, waiting := lines.MostUrgent(); waiting {
			answer.Backlog = &priority
		}
	case query.Pin != "":
		answer.Pin = c.desk.Pin(query.Pin)
	case query.Task != "":
		answer.Task, answer.Error = c.desk.Task(query.Task)
	default:
		answer.Error = wire.Errorf(wire.Invalid, "the query holds no question that this release knows")
	}
}

func (c *Core) describeMigration(r *run.Run, command *wire.Command) (*wire.MigrationPlan, *wire.Error) {
	checked, refused := migration.Check(r, c.catalog, command)
	if refused != nil {
		return nil, refused
	}
	return checked.Describe(), nil
}
