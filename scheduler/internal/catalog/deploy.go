package catalog

import (
	"fmt"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

const keptChanges = 100

// A Change is what a deploy or a switch did, for the parts that follow a flow.
type Change struct {
	wire.Deployed
	// Repeat is set if the catalog already stood as it was asked to.
	Repeat bool
	// Added is the plan of a new version.
	Added *plan.Flow
	// Live is the live version's plan, if the version or Disabled has changed.
	Live     *plan.Flow
	Disabled bool
}

// Deploy adds a version, unless the content is that of the live or the latest one.
func (c *Catalog) Deploy(request *protocol.Deploy) (*Change, *wire.Error) {
	id := request.Flow
	if refused := c.checkID(id); refused != nil {
		return nil, refused
	}
	deployed, err := decode(id, request.Plan)
	if err != nil {
		return nil, wire.Errorf(wire.Invalid, "the deploy of %q is refused: %v", id, err)
	}
	live := c.Live(id)
	if c.equals(deployed, live) {
		return &Change{Deployed: wire.Deployed{Flow: id, Version: live}, Repeat: true}, nil
	}
	if base := request.Base; base != nil && *base != live {
		const format = "version %d of %q is live now, and this change began from version %d"
		return nil, wire.Errorf(wire.Conflict, format, live, id, *base)
	}
	stored, change := c.edit(id), &Change{}
	if !c.equals(deployed, len(stored.Versions)) {
		c.add(stored, deployed, request)
		change.Added = deployed
	}
	latest := len(stored.Versions)
	change.Deployed = wire.Deployed{Flow: id, Version: latest, Created: change.Added != nil}
	if !request.Trial {
		change.Created = stored.Versions[latest-1].Trial
		stored.Live = latest
		c.log(stored, "flow.deployed")
		live, _ := c.Plan(id, latest) // equals has read it, or add has kept it
		activate(stored, live, change)
	}
	return change, nil
}

// equals reports whether a version can stand for a plan.
func (c *Catalog) equals(deployed *plan.Flow, version int) bool {
	if version == 0 || c.flow(deployed.ID).Versions[version-1].Digest != deployed.Digest {
		return false
	}
	stored, setAside := c.Plan(deployed.ID, version)
	return setAside == nil && (!c.turn.ComparePlans || stored.Equal(deployed))
}

func (c *Catalog) add(stored *flow, deployed *plan.Flow, request *protocol.Deploy) {
	added := version{Digest: deployed.Digest, Deployed: c.turn.Now, Actor: c.turn.ActorName(), Trial: true}
	stored.Versions = append(stored.Versions, added)
	number := len(stored.Versions)
	c.state.Shelve(sourceKey(deployed.ID, number), &record.Blob{Data: request.Source})
	c.state.Shelve(planKey(deployed.ID, number), &record.Blob{Data: request.Plan})
	c.keep(versionOf{deployed.ID, number}, deployed, len(request.Plan))
}

// Switch makes a stored version live, or turns a flow off or on.
func (c *Catalog) Switch(request *protocol.Switch) (*Change, *wire.Error) {
	number, refused := c.number(request.Flow, request.Version)
	if refused != nil {
		return nil, refused
	}
	live, setAside := c.Plan(request.Flow, number)
	if setAside != nil {
		if request.Disabled == nil || !*request.Disabled {
			return nil, setAside
		}
		live = &plan.Flow{Name: c.flow(request.Flow).Name} // a disabled flow needs no triggers
	}
	// A rollback that found no version comes here all the same, since it may be the repeat of one that did.
	if request.Version == 0 && request.Disabled == nil {
		return nil, wire.Errorf(wire.Conflict, "the flow %q has no version before %d", request.Flow, number)
	}
	stored, changed := c.edit(request.Flow), false
	if number != stored.Live {
		stored.Live = number
		changed = true
		c.log(stored, "flow.switched")
	}
	if off := request.Disabled; off != nil && *off != stored.Disabled {
		stored.Disabled = *off
		changed = true
		kind := "flow.enabled"
		if *off {
			kind = "flow.disabled"
		}
		c.log(stored, kind)
	}
	change := &Change{Deployed: wire.Deployed{Flow: request.Flow, Version: number}}
	if changed {
		activate(stored, live, change)
	}
	return change, nil
}

func activate(stored *flow, live *plan.Flow, change *Change) {
	change.Live = live
	change.Disabled = stored.Disabled
	stored.Name = change.Live.Name
	stored.Versions[stored.Live-1].Trial = false
}

func (c *Catalog) log(stored *flow, kind string) {
	kept := stored.Changes[max(len(stored.Changes)-keptChanges+1, 0):]
	stored.Changes = append(kept, record.Note{
		Time: c.turn.Now, Type: kind, Actor: c.turn.ActorName(), Detail: fmt.Sprintf("version %d", stored.Live),
	})
}
