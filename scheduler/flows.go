package scheduler

import (
	"fmt"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

const (
	// compiledBudget bounds the compiled flows in memory by the size of their files.
	compiledBudget = 16 << 20
	keptChanges    = 100
)

type flowVersion struct {
	flow    string
	version int
}

type compiledFlows struct {
	flows map[flowVersion]*definitions.Flow
	size  int
}

func (cf *compiledFlows) add(key flowVersion, flow *definitions.Flow, size int) {
	if cf.flows == nil || cf.size > compiledBudget {
		*cf = compiledFlows{flows: map[flowVersion]*definitions.Flow{}}
	}
	cf.flows[key], cf.size = flow, cf.size+size
}

// flow returns a version that is known to exist.
func (c *Core) flow(id string, version int) *definitions.Flow {
	key := flowVersion{id, version}
	if flow := c.compiled.flows[key]; flow != nil {
		return flow
	}
	source := c.source(id, version)
	flow, err := load.Flow(id, source)
	if err != nil {
		panic(fmt.Errorf("version %d of %q no longer compiles: %w", version, id, err))
	}
	c.compiled.add(key, flow, len(source))
	return flow
}

func (c *Core) source(id string, version int) []byte {
	return state.Get[record.Blob](c.state, sourceKey(id, version)).Data
}

func (c *Core) flowRecord(id string) *record.Flow {
	return state.Get[record.Flow](c.state, flowKey(id))
}

// resolve finds a version of a flow; 0 is the live one.
func (c *Core) resolve(id string, version int) (*definitions.Flow, int, *wire.Error) {
	stored := c.flowRecord(id)
	if stored == nil || version == 0 && stored.Live == 0 {
		return nil, 0, wire.Errorf(wire.NotFound, "no flow %.220q is deployed", id)
	}
	if version == 0 {
		version = stored.Live
	}
	if version < 1 || version > len(stored.Versions) {
		return nil, 0, wire.Errorf(wire.NotFound, "the flow %q has no version %d; its latest is %d", id, version, len(stored.Versions))
	}
	return c.flow(id, version), version, nil
}

func (c *Core) editFlow(id string) *record.Flow {
	if c.flowRecord(id) == nil {
		c.state.Add(flowKey(id))
	}
	return state.Edit[record.Flow](c.state, flowKey(id))
}

func (c *Core) checkFlowID(id string) *wire.Error {
	if err := definitions.CheckID(id); err != nil {
		return wire.Errorf(wire.Invalid, "%v", err)
	}
	if partition := wire.FlowPartition(id); partition != c.partition {
		return wire.Errorf(wire.Invalid, "the flow %q belongs to partition %d, not %d", id, partition, c.partition)
	}
	return nil
}

func (c *Core) deploy(request *wire.Deploy) *wire.Reply {
	id := request.Flow
	if refused := c.checkFlowID(id); refused != nil {
		return &wire.Reply{Error: refused}
	}
	flow, err := load.Flow(id, request.Source)
	if err != nil {
		return refusal(wire.Invalid, "%v", err)
	}
	known := c.flowRecord(id)
	if known == nil {
		known = &record.Flow{}
	}
	same := func(version int) bool { return version > 0 && known.Versions[version-1].Digest == flow.Digest }
	if same(known.Live) {
		return &wire.Reply{Deployed: &wire.Deployed{Flow: id, Version: known.Live}}
	}
	if request.Base != nil && *request.Base != known.Live {
		return refusal(wire.Conflict, "version %d of %q is live now, and this change began from version %d", known.Live, id, *request.Base)
	}
	stored, created := c.editFlow(id), !same(len(known.Versions))
	if created {
		stored.Versions = append(stored.Versions, record.Version{Digest: flow.Digest, Deployed: c.now, Actor: c.actorName(), Trial: true})
		c.state.Shelve(sourceKey(id, len(stored.Versions)), &record.Blob{Data: request.Source})
		c.compiled.add(flowVersion{id, len(stored.Versions)}, flow, len(request.Source))
		addListens(stored, flow)
	}
	version := len(stored.Versions)
	if !request.Trial {
		created = stored.Versions[version-1].Trial
		stored.Live = version
		c.logChange(stored, "flow.deployed")
	}
	c.activate(id, stored, request.From, !request.Trial)
	return &wire.Reply{Deployed: &wire.Deployed{Flow: id, Version: version, Created: created}}
}

func (c *Core) switchFlow(request *wire.Switch) *wire.Reply {
	_, version, refused := c.resolve(request.Flow, request.Version)
	if refused != nil {
		return &wire.Reply{Error: refused}
	}
	// A rollback that found no version comes here all the same, since it may be the repeat of one that did.
	if request.Version == 0 && request.Disabled == nil {
		return refusal(wire.Conflict, "the flow %q has no version before %d", request.Flow, version)
	}
	stored, changed := c.editFlow(request.Flow), false
	if version != stored.Live {
		stored.Live, changed = version, true
		c.logChange(stored, "flow.switched")
	}
	if off := request.Disabled; off != nil && *off != stored.Disabled {
		stored.Disabled, changed = *off, true
		c.logChange(stored, map[bool]string{true: "flow.disabled", false: "flow.enabled"}[*off])
	}
	c.activate(request.Flow, stored, request.From, changed)
	return &wire.Reply{Deployed: &wire.Deployed{Flow: request.Flow, Version: version}}
}

func (c *Core) logChange(stored *record.Flow, kind string) {
	change := record.Note{Time: c.now, Type: kind, Actor: c.actorName(), Detail: fmt.Sprintf("version %d", stored.Live)}
	stored.Changes = append(stored.Changes[max(len(stored.Changes)-keptChanges+1, 0):], change)
}

// activate brings a flow's routes up to date, and if what is live has changed, its triggers.
func (c *Core) activate(id string, stored *record.Flow, from map[string]uint64, changed bool) {
	if changed {
		flow := c.flow(id, stored.Live)
		stored.Name, stored.Versions[stored.Live-1].Trial = flow.Name, false
		beginEra(stored, flow, from)
		c.scheduleCrons(stored, flow)
	}
	c.reroute(id, stored, from)
}

func (c *Core) saveDraft(draft *wire.Draft) *wire.Reply {
	if refused := c.checkFlowID(draft.Flow); refused != nil {
		return &wire.Reply{Error: refused}
	}
	if len(draft.Text) > definitions.MaxFileSize {
		return refusal(wire.TooLarge, "the draft is larger than %d MiB", definitions.MaxFileSize>>20)
	}
	key := draftKey(draft.Flow)
	if stored := c.draft(draft.Flow); stored != nil && stored.Revision != draft.Revision {
		return refusal(wire.Conflict, "the draft of %q was changed at %s, after this edit began", draft.Flow, stored.Updated.Format("15:04:05 MST"))
	}
	if draft.Text == "" {
		c.state.Delete(key)
		c.state.Remove(key)
		return &wire.Reply{Draft: &wire.Draft{Flow: draft.Flow}}
	}
	c.editFlow(draft.Flow)
	c.state.Add(key)
	// Revisions never repeat, so an edit of a deleted draft cannot pass for one of its successor.
	c.state.Shelve(key, &record.Draft{Text: draft.Text, Revision: int(c.seq), Base: draft.Base, Author: c.actorName(), Updated: c.now})
	saved := c.draft(draft.Flow)
	saved.Text = ""
	return &wire.Reply{Draft: saved}
}

func (c *Core) draft(flow string) *wire.Draft {
	stored := state.Get[record.Draft](c.state, draftKey(flow))
	if stored == nil {
		return nil
	}
	return &wire.Draft{Flow: flow, Text: stored.Text, Revision: stored.Revision, Base: stored.Base, Author: stored.Author, Updated: asTime(stored.Updated)}
}
