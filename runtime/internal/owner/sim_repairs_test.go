package owner

import (
	"maps"
	"slices"
	"strconv"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// operate does something to a run or its flow, whether or not that applies.
func (w *world) operate(id string) {
	run := w.view(id)
	if run == nil {
		return
	}
	w.checkOpenRuns()
	nodes, waits := slices.Sorted(maps.Keys(run.Nodes)), w.askAbout(id, &protocol.Query{Explain: id}).Explanation.Nodes
	command := wire.Command{Run: id, Name: pick(w, nodes), Action: pick(w, []wire.Action{
		wire.Pause, wire.Resume, wire.Cancel, wire.Retry, wire.Retry, wire.Skip, wire.Skip, wire.Rerun, wire.Rerun, wire.Fire,
		wire.Migrate, wire.Migrate, wire.Migrate, wire.Complete, "redrive", "switch",
	})}
	switch command.Action {
	case "redrive":
		w.send(w.partitionOf(run.Flow), &protocol.Entry{Redrive: &wire.DeadFilter{}}, nil)
		return
	case "switch":
		// The triggered flow's model must know of every change to it.
		if run.Flow != triggeredFlow {
			request := &protocol.Switch{Flow: run.Flow, Version: w.random.IntN(3), Disabled: pick(w, []*bool{nil, new(false), new(true)}), From: w.streamEnds()}
			w.send(w.partitionOf(run.Flow), &protocol.Entry{Switch: request}, nil)
		}
		return
	case wire.Skip:
		if command.Data = wire.JSON(`"skipped"`); w.chance(25) {
			command.Name += "[1]"
		}
	case wire.Fire:
		if timed := slices.DeleteFunc(nodes, func(node string) bool { return waits[node].Until.IsZero() }); len(timed) > 0 {
			command.Name = pick(w, timed)
		}
	case wire.Migrate:
		w.deployAnother(run.Flow)
		if other := pick(w, nodes); w.chance(60) {
			command.Mapping = map[string]string{command.Name: other, other: command.Name}
		}
		// The replay, which asks nothing, shows that a dry run changes nothing.
		plan := w.askAbout(id, &protocol.Query{Migration: &command}).Migration
		w.reach(plannedMapping, plan != nil && plan.Kept[command.Name] != "" && plan.Kept[command.Name] != command.Name)
	case wire.Complete:
		for _, item := range w.askAbout(id, &protocol.Query{Inbox: &wire.InboxFilter{Run: id}}).Items {
			command.Run, command.Name, command.To = item.Run, item.ID, pick(w, nodes)
		}
	}
	w.command(command)
}

func (w *world) deployAnother(flow string) {
	switch {
	case flow == "main" && w.chance(40):
		// With the same nodes, most runs can move.
		same := w.main.file()
		same.Description = strconv.Itoa(w.serial)
		w.deploy("main", w.mainFile(same))
	case flow == "main":
		w.deploy("main", w.mainFile(w.randomModel("main", max(len(w.main.nodes)-1+w.random.IntN(3), 1), w.child).file()))
	case flow == w.other:
		if other, source := w.randomOther(); other == flow {
			w.deploy(flow, []byte(source))
		}
	}
}
