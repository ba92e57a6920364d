package catalog

import (
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// List describes the flows that are deployed or have a draft.
func (c *Catalog) List() (flows []wire.Flow) {
	ids, drafts := c.IDs(), c.state.Names(draftPrefix)
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = flowKey(id)
	}
	c.state.Prefetch(keys...)
	for _, id := range ids {
		view := c.summary(id)
		_, view.Draft = slices.BinarySearch(drafts, id)
		if view.Draft || view.Version > 0 {
			flows = append(flows, view)
		}
	}
	return flows
}

func (c *Catalog) summary(id string) wire.Flow {
	stored := c.flow(id)
	return wire.Flow{Flow: id, Name: stored.Name, Version: stored.Live, Disabled: stored.Disabled}
}

// Source returns the file of a version, with all that is known of its flow, and if asked, the encoded plan.
func (c *Catalog) Source(query *protocol.FlowQuery) (source *wire.Source, encoded []byte, refused *wire.Error) {
	id := query.Flow
	number, refused := c.number(id, query.Version)
	if refused != nil {
		return nil, nil, refused
	}
	stored, view := c.flow(id), c.summary(id)
	_, noDraft := c.Draft(id)
	view.Draft = noDraft == nil
	for i, each := range stored.Versions {
		view.Versions = append(view.Versions, wire.Version{
			Version: i + 1, Deployed: record.Time(each.Deployed), Actor: each.Actor, Trial: each.Trial,
		})
	}
	for _, change := range stored.Changes {
		view.Changes = append(view.Changes, change.Shown())
	}
	if query.Plan {
		_, refused = c.Plan(id, number)
		encoded = c.blob(planKey(id, number))
	}
	return &wire.Source{Flow: view, Version: number, Source: c.blob(sourceKey(id, number))}, encoded, refused
}
