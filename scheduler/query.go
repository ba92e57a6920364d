package scheduler

import (
	"cmp"

	"github.com/braidflow/braid/runtime/wire"
)

// Served reports whether any worker takes the tasks of a type and ref.
type Served func(taskType, ref string) bool

// Query answers a read between batches. It changes nothing.
func (c *Core) Query(query *wire.Query, served Served) (answer *wire.Answer, err error) {
	defer failure(&err)
	answer = &wire.Answer{}
	var refused *wire.Error
	fault := contain(func() { refused = c.ask(query, served, answer) })
	if refused = cmp.Or(fault, refused); refused != nil {
		answer = &wire.Answer{Error: refused}
	}
	c.flush()
	return answer, nil
}

func (c *Core) ask(query *wire.Query, served Served, answer *wire.Answer) *wire.Error {
	withRun := func(id string, read func(*run) *wire.Error) *wire.Error {
		r, refused := c.readable(id)
		if refused != nil {
			return refused
		}
		return read(r)
	}
	switch {
	case query.Run != nil:
		return withRun(query.Run.ID, func(r *run) *wire.Error { answer.Run = r.view(query.Run.Brief); return nil })
	case query.History != nil:
		return withRun(query.History.Run, func(r *run) *wire.Error { answer.History = r.historyPage(query.History); return nil })
	case query.Explain != "":
		return withRun(query.Explain, func(r *run) *wire.Error { answer.Explanation = r.explain(served); return nil })
	case query.Plan != nil:
		return withRun(query.Plan.Run, func(r *run) *wire.Error {
			m, refused := r.prepareMigration(query.Plan)
			if refused == nil {
				answer.Plan = m.plan()
			}
			return refused
		})
	case query.Runs != nil:
		answer.Runs = c.listRuns(query.Runs)
	case query.Flows:
		answer.Flows = c.listFlows()
	case query.Flow != nil:
		_, version, refused := c.resolve(query.Flow.Flow, query.Flow.Version)
		if refused != nil {
			return refused
		}
		answer.Source = &wire.Source{Flow: c.flowView(query.Flow.Flow, true), Version: version, Source: c.source(query.Flow.Flow, version)}
	case query.Streams != "":
		answer.Streams = c.streamsOf(query.Streams)
	case query.Draft != "":
		if answer.Draft = c.draft(query.Draft); answer.Draft == nil {
			return wire.Errorf(wire.NotFound, "the flow %.220q has no draft", query.Draft)
		}
	case query.Inbox != nil:
		answer.Items = c.inbox(query.Inbox)
	case query.Dead != nil:
		answer.Dead = c.deadLetters(query.Dead)
	case query.Refusals != nil:
		answer.Refusals = c.refusals(*query.Refusals)
	case query.Stats != nil:
		answer.Stats = c.stats(*query.Stats)
	case query.Backlog != nil:
		_, lines := c.linesFor(query.Backlog)
		if priority, waiting := lines.mostUrgent(); waiting {
			answer.Backlog = &priority
		}
	case query.Secrets != "":
		place, ok := c.parseToken(query.Secrets)
		if !ok {
			return wire.Errorf(wire.NotFound, "no task has this token")
		}
		return withRun(place.Run, func(r *run) *wire.Error { answer.Secrets = secretsOf(r.peek(place.Step)); return nil })
	default:
		return wire.Errorf(wire.Invalid, "the query holds no question that this release knows")
	}
	return nil
}
