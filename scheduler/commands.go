package scheduler

import (
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/migration"
	"github.com/braidflow/braid/scheduler/internal/node/human"
	"github.com/braidflow/braid/scheduler/internal/node/wait"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/repair"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// command applies what a person or program asks of a run. A refusal changes nothing.
func (c *Core) command(command *wire.Command) *wire.Error {
	refused := c.commandWhole(command)
	if refused == nil || command.Action != wire.Cancel || !c.runs.IsAside(command.Run) {
		return refused
	}
	c.setAside()
	c.runs.Dismiss(command.Run)
	return nil
}

// commandWhole refuses a run that is set aside.
func (c *Core) commandWhole(command *wire.Command) *wire.Error {
	r, refused := c.runs.Read(command.Run)
	if refused != nil {
		return refused
	}
	if err := c.turn.CheckValue("the data", command.Data); err != nil {
		return wire.Errorf(wire.TooLarge, "%v", err)
	}
	return c.runs.Try(r, func() *wire.Error { return c.obey(r, command) })
}

func (c *Core) obey(r *run.Run, command *wire.Command) *wire.Error {
	switch command.Action {
	case wire.Pause:
		return r.Pause()
	case wire.Resume:
		return r.Resume()
	case wire.Cancel:
		return r.Cancel("")
	case wire.Withdraw:
		return r.Withdraw()
	case wire.Signal:
		return wait.Signal(r, command.Name, command.Data)
	case wire.Transition:
		return r.Form().Transition(r, command.Name, command.Data)
	case wire.Retry:
		return repair.Retry(r)
	case wire.Skip:
		return repair.Skip(r, command.Name, command.Data)
	case wire.Rerun:
		return repair.Rerun(r, command.Name)
	case wire.Fire:
		return repair.Fire(r, command.Name)
	case wire.ClaimItem, wire.Release, wire.Reassign, wire.Complete:
		return human.Act(r, command)
	case wire.Migrate:
		checked, refused := migration.Check(r, c.catalog, command)
		if refused == nil {
			checked.Apply(c.runs, c.slots)
		}
		return refused
	}
	return wire.Errorf(wire.Invalid, "there is no action %.40q", command.Action)
}

// redrive retries a page of dead letters. It returns how many, and the last that it looked at.
func (c *Core) redrive(filter *wire.DeadFilter) (count int, cursor string) {
	// Retrying one may mend others, which still count, so the page is read first.
	var page []string
	for r, s := range c.runs.DeadLetters(filter) {
		cursor = key.Step(r.ID, s.Index)
		page = append(page, cursor)
	}
	for r, s := range c.runs.Steps(page) {
		if r.Compensating() {
			continue
		}
		count++
		if s.Has(record.Dead) {
			c.runs.Change(r, func() { repair.RetryStep(r, s) })
		}
	}
	return count, cursor
}
