package wait

import (
	"cmp"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

const maxKeptSignals = 1000

// listenersOf is the prefix under which a node's waiting steps are found.
func listenersOf(r *run.Run, node *plan.Node) string { return "g/" + key.Digest(r.ID, node.ID) }

// AwaitSignal lets a signal find a step.
func AwaitSignal(r *run.Run, s *run.Step) { r.Index(s, listenersOf(r, r.Node(s))) }

func answersTo(node *plan.Node, signal string) bool {
	listen := node.Listen
	return listen != nil && signal != "" && (listen.Signal == signal || listen.ByID && node.ID == signal)
}

// Knows reports whether any node of a flow answers to a signal.
func Knows(flow *plan.Flow, signal string) bool {
	return slices.ContainsFunc(flow.Nodes, func(node *plan.Node) bool { return answersTo(node, signal) })
}

func takeKeptSignal(r *run.Run, s *run.Step) bool {
	kept := r.Body.Signals
	at := slices.IndexFunc(kept, func(signal record.Signal) bool { return answersTo(r.Node(s), signal.Name) })
	if at < 0 {
		return false
	}
	data := r.JSON(kept[at].Data)
	r.Body.Signals = record.Trimmed(slices.Delete(kept, at, at+1))
	r.Complete(s, data)
	return true
}

// Listeners returns the steps that wait for a signal, by how it is delivered to them.
func Listeners(r *run.Run, signal string) map[plan.Delivery][]*run.Step {
	found := map[plan.Delivery][]*run.Step{}
	for _, node := range r.Plan.Nodes {
		if !answersTo(node, signal) {
			continue
		}
		delivery, limit := node.Listen.Delivery, 1
		if delivery == plan.ToAll {
			limit = plan.MaxItems
		}
		if steps := r.Indexed(listenersOf(r, node), limit); steps != nil {
			found[delivery] = append(found[delivery], steps...)
		}
	}
	return found
}

// Signal wakes the steps that wait for a name. If none does yet, the first that will takes it.
func Signal(r *run.Run, name string, data []byte) *wire.Error {
	if r.IsOver() {
		return r.Forbids("take a signal")
	}
	if !Knows(r.Plan, name) {
		return unknownSignal(r.Plan, name)
	}
	listeners := Listeners(r, name)
	if len(listeners) == 0 && len(r.Body.Signals) >= maxKeptSignals {
		return wire.Errorf(wire.Conflict, "the run already keeps %d signals that no node has taken", maxKeptSignals)
	}
	kept := r.Keep(data)
	r.AddNote(&record.Note{Time: r.Stamp(), Type: "run.signal", Actor: r.Turn().ActorName(), Detail: name, Data: kept})
	if len(listeners) == 0 {
		r.Body.Signals = append(r.Body.Signals, record.Signal{Name: name, Data: kept})
	}
	recipients := slices.Concat(listeners[plan.ToEachNode], listeners[plan.ToAll])
	if rivals := listeners[plan.ToOne]; rivals != nil {
		oldest := slices.MinFunc(rivals, func(a, b *run.Step) int { return cmp.Compare(a.Started, b.Started) })
		recipients = append(recipients, oldest)
	}
	wake(r, recipients, data)
	return nil
}

// Broadcast wakes only the steps that all get a signal. It is not kept.
func Broadcast(r *run.Run, name string, data []byte) { wake(r, Listeners(r, name)[plan.ToAll], data) }

func wake(r *run.Run, steps []*run.Step, data []byte) {
	for _, s := range steps {
		// An earlier one may have ended its scope.
		if s.State == record.Waiting {
			r.Complete(r.Edit(s.Index), data)
		}
	}
}

func unknownSignal(flow *plan.Flow, name string) *wire.Error {
	var known []string
	for _, node := range flow.Nodes {
		if node.Listen != nil && node.Listen.Signal != "" {
			known = append(known, node.Listen.Signal)
		}
	}
	const format = "no node of %q waits for the signal %.220q%s"
	return wire.Errorf(wire.Conflict, format, flow.ID, name, names.Suggest(name, known))
}
