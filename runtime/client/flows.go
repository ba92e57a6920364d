package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// DeployOptions change what Deploy does.
type DeployOptions struct {
	// Base, if set, refuses the deploy unless this version is live; 0 means that none is.
	Base *int
	// Trial stores the version without making it live, so that it can be started by its number.
	Trial bool
}

// Deploy stores a flow file and makes it live. Unchanged content makes no new version. A BPMN
// file may hold several flows. The error of a file with faults is a definitions.Faults.
func (c *Client) Deploy(ctx context.Context, source []byte) ([]wire.Deployed, error) {
	return c.DeployWith(ctx, source, DeployOptions{})
}

// DeployWith is Deploy with options.
func (c *Client) DeployWith(ctx context.Context, source []byte, options DeployOptions) ([]wire.Deployed, error) {
	flows, err := load.Flows(source)
	if err != nil {
		return nil, err
	}
	var deployed []wire.Deployed
	for _, flow := range flows {
		from, err := c.streamEnds(ctx, flow.ID, flow.Triggers)
		if err != nil {
			return deployed, err
		}
		encoded, err := flow.Encode()
		if err != nil {
			return deployed, err
		}
		request := &protocol.Deploy{Flow: flow.ID, Source: source, Plan: encoded, From: from, Base: options.Base, Trial: options.Trial}
		reply, err := c.change(ctx, protocol.FlowPartition(flow.ID), "deploy "+flow.ID, &protocol.Entry{Deploy: request})
		if err != nil {
			return deployed, err
		}
		deployed, options.Base = append(deployed, *reply.Deployed), nil
	}
	return deployed, nil
}

// streamEnds finds where a flow's streams end now. What comes after is for the triggers, and what has come is for those before them.
func (c *Client) streamEnds(ctx context.Context, flow string, triggers []*plan.Trigger) (map[string]uint64, error) {
	before, err := c.link.Ask(ctx, protocol.FlowPartition(flow), &protocol.Query{Streams: flow})
	if err != nil {
		return nil, err
	}
	needed := map[string]bool{}
	for _, name := range append(before.Streams, "") {
		needed[name] = name == ""
	}
	for _, trigger := range triggers {
		needed[trigger.Stream] = true
	}
	ends := map[string]uint64{}
	for key, isNeeded := range needed {
		name := cmp.Or(key, c.link.Namespace.EventStream())
		stream, err := c.link.JetStream.Stream(ctx, name)
		switch {
		case errors.Is(err, jetstream.ErrStreamNotFound) && !isNeeded:
			continue
		case errors.Is(err, jetstream.ErrStreamNotFound) && key != "":
			return nil, wire.Errorf(wire.Invalid, "a trigger of %q reads the stream %q, which does not exist", flow, name)
		case err != nil:
			return nil, wire.Errorf(wire.Unavailable, "cannot read the stream %s: %v; is braid serve running on this NATS server?", name, err)
		case stream.CachedInfo().Config.Retention != jetstream.LimitsPolicy && isNeeded:
			return nil, wire.Errorf(wire.Invalid, "a trigger of %q reads the stream %q, which drops what has been consumed; give the trigger a stream with limits retention, which may source this one", flow, name)
		}
		ends[key] = stream.CachedInfo().State.LastSeq
	}
	return ends, nil
}

// Rollback makes a stored version live. With 0, it is the last one before the live one that has been live.
func (c *Client) Rollback(ctx context.Context, flow string, version int) (*wire.Deployed, error) {
	if version == 0 {
		live, err := c.Flow(ctx, flow, 0)
		if err != nil {
			return nil, err
		}
		for _, earlier := range live.Flow.Versions[:live.Version-1] {
			if !earlier.Trial {
				version = earlier.Version
			}
		}
	}
	return c.switchFlow(ctx, "rollback", &protocol.Switch{Flow: flow, Version: version})
}

// Disable keeps a flow's triggers from firing, and refuses starts that name no version. Open runs go on.
func (c *Client) Disable(ctx context.Context, flow string) (*wire.Deployed, error) {
	return c.switchFlow(ctx, "disable", &protocol.Switch{Flow: flow, Disabled: new(true)})
}

// Enable undoes Disable. Events that came meanwhile start nothing.
func (c *Client) Enable(ctx context.Context, flow string) (*wire.Deployed, error) {
	return c.switchFlow(ctx, "enable", &protocol.Switch{Flow: flow, Disabled: new(false)})
}

func (c *Client) switchFlow(ctx context.Context, action string, request *protocol.Switch) (*wire.Deployed, error) {
	var triggers []*plan.Trigger
	if action != "disable" {
		flow, _, err := c.Definition(ctx, request.Flow, request.Version)
		if err != nil {
			return nil, err
		}
		triggers = flow.Triggers
	}
	var err error
	if request.From, err = c.streamEnds(ctx, request.Flow, triggers); err != nil {
		return nil, err
	}
	reply, err := c.change(ctx, protocol.FlowPartition(request.Flow), action+" "+request.Flow, &protocol.Entry{Switch: request})
	if err != nil {
		return nil, err
	}
	return reply.Deployed, nil
}

// Flows lists the flows by id.
func (c *Client) Flows(ctx context.Context) ([]wire.Flow, error) {
	flows, err := collect(ctx, c, "", &protocol.Query{Flows: true}, func(a *protocol.Answer) []wire.Flow { return a.Flows })
	slices.SortFunc(flows, func(a, b wire.Flow) int { return strings.Compare(a.Flow, b.Flow) })
	return flows, err
}

// Flow returns the file of a version, and the list of all; 0 is the live one.
func (c *Client) Flow(ctx context.Context, flow string, version int) (*wire.Source, error) {
	answer, err := c.link.Ask(ctx, protocol.FlowPartition(flow), &protocol.Query{Flow: &protocol.FlowQuery{Flow: flow, Version: version}})
	if err != nil {
		return nil, err
	}
	return answer.Source, nil
}

// Definition is Flow, with the plan that the version runs.
func (c *Client) Definition(ctx context.Context, id string, version int) (*plan.Flow, *wire.Source, error) {
	query := &protocol.FlowQuery{Flow: id, Version: version, Plan: true}
	answer, err := c.link.Ask(ctx, protocol.FlowPartition(id), &protocol.Query{Flow: query})
	if err != nil {
		return nil, nil, err
	}
	flow, err := plan.Decode(answer.Plan)
	return flow, answer.Source, err
}

// Draft returns a flow's unpublished text.
func (c *Client) Draft(ctx context.Context, flow string) (*wire.Draft, error) {
	answer, err := c.link.Ask(ctx, protocol.FlowPartition(flow), &protocol.Query{Draft: flow})
	if err != nil {
		return nil, err
	}
	return answer.Draft, nil
}

// SaveDraft stores unpublished text, unless someone else has since its Revision was read. It returns the new revision.
func (c *Client) SaveDraft(ctx context.Context, draft wire.Draft) (*wire.Draft, error) {
	reply, err := c.change(ctx, protocol.FlowPartition(draft.Flow), "draft "+draft.Flow, &protocol.Entry{Draft: &draft})
	if err != nil {
		return nil, err
	}
	return reply.Draft, nil
}
