package owner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// A triggered flow runs beside the main one, and has its own model of which runs its trigger must start.
type triggered interface {
	// act does one thing during the storm, and stop is called once all is calm.
	act()
	stop()
	// check gets the flow's runs and refused events, oldest first.
	check(runs []*wire.Run, refused []wire.Refusal)
}

const triggeredFlow = "triggered"

func (w *world) randomTrigger() triggered {
	return pick(w, []func() triggered{w.newDebounce, w.newSets, w.newSchedule, w.newSubscription, func() triggered { return nil }})()
}

func (w *world) checkTrigger() {
	var runs []*wire.Run
	for _, id := range w.runs {
		if w.heard[id][0].Flow == triggeredFlow {
			runs = append(runs, w.view(id))
		}
	}
	slices.SortFunc(runs, func(a, b *wire.Run) int { return cmp.Or(a.Created.Compare(b.Created), strings.Compare(a.ID, b.ID)) })
	refused := w.ask(protocol.FlowPartition(triggeredFlow), &protocol.Query{Refusals: &wire.RefusalFilter{Page: wire.Page{Limit: wire.MaxLimit}}}).Refusals
	// The models expect no run of an event that came while the flow was disabled.
	refused = slices.DeleteFunc(refused, func(refusal wire.Refusal) bool { return refusal.Reason == "the flow was disabled" })
	slices.Reverse(refused)
	w.trigger.check(runs, refused)
}

func decoded[T any](data wire.JSON) (value T) {
	check(protocol.Unmarshal(data, &value))
	return value
}

// A setting is which version of a flow is live, and whether it is disabled.
type setting struct {
	version  int
	disabled bool
}

// A switchboard deploys, rolls back, disables and enables the triggered flow, one change at a time.
type switchboard struct {
	*world
	// write returns the triggers of a new version, and the users' streams that they read.
	write    func(version int) (triggers string, streams []string)
	versions [][]string
	// settings are those that an event may meet: the one in force, and then that of a change on its way.
	settings []setting
}

func (w *world) newSwitchboard(write func(version int) (string, []string)) *switchboard {
	b := &switchboard{world: w, write: write, settings: []setting{{}}}
	b.deployNext()
	return b
}

// busy reports whether a change is on its way, or no owner could be asked before the next.
func (b *switchboard) busy() bool {
	return len(b.settings) > 1 || b.partitionOf(triggeredFlow).reader() == nil
}

func (b *switchboard) request(next setting, entry func(from map[string]uint64) *protocol.Entry) {
	p, streams := b.partitionOf(triggeredFlow), slices.Clone(b.versions[next.version-1])
	if b.settings[0].version > 0 {
		streams = append(streams, b.ask(p.number, &protocol.Query{Streams: triggeredFlow}).Streams...)
	}
	b.settings = append(b.settings, next)
	b.send(p, entry(b.streamEnds(streams...)), func(reply *protocol.Reply) {
		expect(reply.Error == nil && reply.Deployed.Version == next.version, "a change to %+v was answered with %s", next, must(protocol.Marshal(reply)))
		b.settings = b.settings[1:]
	})
}

func (b *switchboard) deployNext() {
	version := len(b.versions) + 1
	triggers, streams := b.write(version)
	b.versions = append(b.versions, streams)
	source := "{flow: " + triggeredFlow + ", name: v" + strings.Repeat("i", version) + ", triggers: [" + triggers + "], nodes: {work: {type: func, ref: work}}}"
	b.request(setting{version, b.settings[0].disabled}, func(from map[string]uint64) *protocol.Entry {
		return &protocol.Entry{Deploy: &protocol.Deploy{Flow: triggeredFlow, Source: []byte(source), Plan: planOf(triggeredFlow, []byte(source)), From: from}}
	})
}

func (b *switchboard) rollBack() {
	version := 1 + b.random.IntN(len(b.versions))
	b.request(setting{version, b.settings[0].disabled}, func(from map[string]uint64) *protocol.Entry {
		return &protocol.Entry{Switch: &protocol.Switch{Flow: triggeredFlow, Version: version, From: from}}
	})
}

func (b *switchboard) disable(disabled bool) {
	b.request(setting{b.settings[0].version, disabled}, func(from map[string]uint64) *protocol.Entry {
		return &protocol.Entry{Switch: &protocol.Switch{Flow: triggeredFlow, Disabled: &disabled, From: from}}
	})
}

func (b *switchboard) change() {
	switch roll := b.random.IntN(3); {
	case b.busy():
	case roll == 0 || b.settings[0].disabled && b.chance(50):
		b.disable(!b.settings[0].disabled)
	case roll == 1:
		b.deployNext()
	default:
		b.rollBack()
	}
}
