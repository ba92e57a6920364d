package owner

import (
	"maps"
	"slices"

	"github.com/braidflow/braid/runtime/wire"
)

// operate does something to a run or its flow, whether or not that applies.
func (w *world) operate(id string) {
	run := w.view(id)
	if run == nil {
		return
	}
	w.checkOpenRuns()
	nodes := slices.Sorted(maps.Keys(run.Nodes))
	command := wire.Command{Run: id, Name: pick(w, nodes), Action: pick(w, []wire.Action{
		wire.Pause, wire.Resume, wire.Cancel, wire.Retry, wire.Retry, wire.Skip, wire.Skip, wire.Rerun, wire.Rerun, wire.Fire,
		wire.Migrate, wire.Migrate, wire.Complete, "redrive", "switch",
	})}
	switch command.Action {
	case "redrive":
		w.send(w.partitionOf(run.Flow), &wire.Entry{Redrive: &wire.DeadFilter{}}, nil)
		return
	case "switch":
		// The triggered flow's model must know of every change to it.
		if run.Flow != triggeredFlow {
			request := &wire.Switch{Flow: run.Flow, Version: w.random.IntN(3), Disabled: pick(w, []*bool{nil, new(false), new(true)}), From: w.streamEnds()}
			w.send(w.partitionOf(run.Flow), &wire.Entry{Switch: request}, nil)
		}
		return
	case wire.Skip:
		if command.Data = wire.JSON(`"skipped"`); w.chance(25) {
			command.Name += "[1]"
		}
	case wire.Migrate:
		w.deployAnother(run.Flow)
		if w.chance(40) {
			command.Mapping = map[string]string{command.Name: pick(w, nodes)}
		}
		// The replay, which asks nothing, shows that a dry run changes nothing.
		plan := w.askAbout(id, &wire.Query{Plan: &command}).Plan
		w.reach(plannedMapping, plan != nil && plan.Kept[command.Name] != "" && plan.Kept[command.Name] != command.Name)
	case wire.Complete:
		for _, item := range w.askAbout(id, &wire.Query{Inbox: &wire.InboxFilter{Run: id}}).Items {
			command.Run, command.Name, command.To = item.Run, item.ID, pick(w, nodes)
		}
	}
	w.command(command)
}

func (w *world) deployAnother(flow string) {
	switch {
	case flow == "main" && w.chance(50):
		w.deploy("main", w.mainFile(w.randomModel("main", max(len(w.main.nodes)-1+w.random.IntN(3), 1), w.child)))
	case flow == w.other:
		if other, source := w.randomOther(); other == flow {
			w.deploy(flow, []byte(source))
		}
	}
}
