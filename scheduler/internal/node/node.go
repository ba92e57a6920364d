// Package node lists the kinds of node that need no worker and that any form can have.
// A small kind is a file here, and one with state of its own a folder.
package node

import (
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/node/human"
	"github.com/braidflow/braid/scheduler/internal/node/wait"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// Kinds is what each kind does.
var Kinds = run.Kinds{
	plan.Set:    {Perform: set},
	plan.Decide: {Perform: decide, CacheKey: neverCached},
	plan.Sleep:  {Perform: sleep, Wake: endSleep, Explain: explainSleep},
	plan.Emit:   {Perform: emit},
	plan.Child:  {Perform: (*run.Run).CallChild, Explain: explainChild},
	plan.Wait:   wait.Kind,
	plan.Human:  human.Kind,
}

func set(r *run.Run, s *run.Step) error {
	s.Output = s.With
	s.With = nil
	r.Complete(s, r.JSON(s.Output))
	return nil
}

func emit(r *run.Run, s *run.Step) error {
	if err := names.CheckEventName(s.Ref, false); err != nil {
		return err
	}
	if err := r.Turn().CheckValue("the event", r.JSON(s.With)); err != nil {
		return err
	}
	r.Emit(s)
	r.Complete(s, nil)
	return nil
}

func explainChild(_ *run.Run, s *run.Step) wire.Wait {
	child := run.ChildOf(s).ID
	if child == "" {
		return run.Because("child", "is held back until other child runs under the same root have ended")
	}
	waits := run.Because("child", "waits for the child run %s", child)
	waits.On = []string{child}
	return waits
}
