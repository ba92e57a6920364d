// Package catalog holds a partition's flows: each version's plan and source, which one is live, and drafts.
// It compiles nothing.
package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/form"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

const (
	flowPrefix  = "F/"
	draftPrefix = "D/"
	// planBudget bounds the plans in memory by their stored size.
	planBudget = 4 << 20
)

func flowKey(id string) string                { return flowPrefix + id }
func sourceKey(id string, version int) string { return "S/" + id + "/" + strconv.Itoa(version) }
func planKey(id string, version int) string   { return "P/" + id + "/" + strconv.Itoa(version) }

type versionOf struct {
	flow    string
	version int
}

// A Catalog is that of one partition.
type Catalog struct {
	partition int
	state     *state.State
	turn      *turn.Turn
	plans     map[versionOf]*plan.Flow
	planBytes int
}

// New returns the catalog in a state.
func New(partition int, s *state.State, current *turn.Turn) *Catalog {
	return &Catalog{partition: partition, state: s, turn: current, plans: map[versionOf]*plan.Flow{}}
}

func (c *Catalog) flow(id string) flow { return state.Load[flow](c.state, flowKey(id)) }

func (c *Catalog) edit(id string) *flow {
	if state.Get[flow](c.state, flowKey(id)) == nil {
		c.state.Add(flowKey(id))
	}
	return state.Edit[flow](c.state, flowKey(id))
}

// Live returns a flow's live version, or 0.
func (c *Catalog) Live(id string) int { return c.flow(id).Live }

// Disabled reports whether a flow is turned off.
func (c *Catalog) Disabled(id string) bool { return c.flow(id).Disabled }

// IDs lists the flows.
func (c *Catalog) IDs() []string { return c.state.Names(flowPrefix) }

// Plan returns that of a version which exists. If it is unusable, the version alone is set aside.
func (c *Catalog) Plan(id string, version int) (*plan.Flow, *wire.Error) {
	if known := c.plans[versionOf{id, version}]; known != nil {
		return known, nil
	}
	if _, damage := state.Try[record.Blob](c.state, planKey(id, version)); damage != nil {
		return nil, wire.Errorf(wire.Conflict, "version %d of %q is set aside: %v", version, id, damage)
	}
	encoded := c.blob(planKey(id, version))
	decoded, err := decode(id, encoded)
	if err != nil {
		return nil, wire.Errorf(wire.Conflict, "version %d of %q is set aside: %v", version, id, err)
	}
	c.keep(versionOf{id, version}, decoded, len(encoded))
	return decoded, nil
}

func decode(id string, encoded []byte) (*plan.Flow, error) {
	if len(encoded) == 0 {
		return nil, errors.New("it has no plan; deploy the file with this release's CLI, API or client")
	}
	decoded, err := plan.Decode(encoded)
	if err == nil && decoded.ID != id {
		err = fmt.Errorf("its plan is that of %q", decoded.ID)
	}
	if err != nil {
		return nil, err
	}
	return decoded, form.Check(decoded)
}

func (c *Catalog) keep(name versionOf, decoded *plan.Flow, size int) {
	if c.planBytes > planBudget {
		clear(c.plans)
		c.planBytes = 0
	}
	c.plans[name] = decoded
	c.planBytes += size
}

// blob returns nil for a plan or source that is missing or damaged.
func (c *Catalog) blob(key string) []byte {
	if stored, _ := state.Try[record.Blob](c.state, key); stored != nil {
		return stored.Data
	}
	return nil
}

// number checks that a flow has a version. For 0, it returns the live one.
func (c *Catalog) number(id string, version int) (int, *wire.Error) {
	stored := state.Get[flow](c.state, flowKey(id))
	if stored == nil || version == 0 && stored.Live == 0 {
		return 0, wire.Errorf(wire.NotFound, "no flow %.220q is deployed", id)
	}
	version = cmp.Or(version, stored.Live)
	if latest := len(stored.Versions); version < 1 || version > latest {
		return 0, wire.Errorf(wire.NotFound, "the flow %q has no version %d; its latest is %d", id, version, latest)
	}
	return version, nil
}

// Resolve finds a version of a flow; 0 is the live one.
func (c *Catalog) Resolve(id string, version int) (*plan.Flow, int, *wire.Error) {
	version, refused := c.number(id, version)
	if refused != nil {
		return nil, 0, refused
	}
	found, refused := c.Plan(id, version)
	return found, version, refused
}

func (c *Catalog) checkID(id string) *wire.Error {
	if err := names.CheckID(id); err != nil {
		return wire.Errorf(wire.Invalid, "%v", err)
	}
	if partition := protocol.FlowPartition(id); partition != c.partition {
		return wire.Errorf(wire.Invalid, "the flow %q belongs to partition %d, not %d", id, partition, c.partition)
	}
	return nil
}
