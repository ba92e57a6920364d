package client

import (
	"context"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Rollback makes a stored version live. With 0, it is the last one before the live one that has been live.
func (c *Client) Rollback(ctx context.Context, flow string, version int) (*wire.Deployed, error) {
	return c.switchFlow(ctx, "rollback", &protocol.Switch{Flow: flow, Version: version})
}

// Disable keeps a flow's triggers from firing, and refuses starts that name no version. Open runs go on.
func (c *Client) Disable(ctx context.Context, flow string) (*wire.Deployed, error) {
	return c.switchFlow(ctx, "disable", &protocol.Switch{Flow: flow, Disabled: new(true)})
}

// Enable undoes Disable. Events that came meanwhile were refused, and can be retried.
func (c *Client) Enable(ctx context.Context, flow string) (*wire.Deployed, error) {
	return c.switchFlow(ctx, "enable", &protocol.Switch{Flow: flow, Disabled: new(false)})
}

func (c *Client) switchFlow(ctx context.Context, action string, request *protocol.Switch) (_ *wire.Deployed, err error) {
	flow := request.Flow
	if err := bindKey(ctx, action, flow, request.Version); err != nil {
		return nil, err
	}
	if action == "rollback" && request.Version == 0 {
		if request.Version, err = c.previousVersion(ctx, flow); err != nil {
			return nil, err
		}
	}
	var streams []string
	if action != "disable" {
		live, _, err := c.Definition(ctx, flow, request.Version)
		if err != nil {
			return nil, err
		}
		streams = live.Streams()
	}
	if request.From, err = c.streamEnds(ctx, flow, streams); err != nil {
		return nil, err
	}
	reply, err := c.change(ctx, protocol.FlowPartition(flow), action+" "+flow, &protocol.Entry{Switch: request})
	if err != nil {
		return nil, err
	}
	return reply.Deployed, nil
}

// previousVersion returns the last version before the live one that has been live, or 0.
func (c *Client) previousVersion(ctx context.Context, flow string) (int, error) {
	live, err := c.Flow(ctx, flow, 0)
	if err != nil {
		return 0, err
	}
	for _, earlier := range slices.Backward(live.Flow.Versions[:live.Version-1]) {
		if !earlier.Trial {
			return earlier.Version, nil
		}
	}
	return 0, nil
}

// Flows lists the flows by id.
func (c *Client) Flows(ctx context.Context) ([]wire.Flow, error) {
	flows, err := collect(ctx, c, "", &protocol.Query{Flows: true}, func(a *protocol.Answer) []wire.Flow { return a.Flows })
	slices.SortFunc(flows, func(a, b wire.Flow) int { return strings.Compare(a.Flow, b.Flow) })
	return flows, err
}

// Flow returns the file of a version, and the list of all; 0 is the live one.
func (c *Client) Flow(ctx context.Context, flow string, version int) (*wire.Source, error) {
	query := &protocol.FlowQuery{Flow: flow, Version: version}
	answer, err := c.link.Ask(ctx, protocol.FlowPartition(flow), &protocol.Query{Flow: query})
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
	if err := bindKey(ctx, "draft", draft.Flow, draft); err != nil {
		return nil, err
	}
	entry := &protocol.Entry{Draft: &draft}
	reply, err := c.change(ctx, protocol.FlowPartition(draft.Flow), "draft "+draft.Flow, entry)
	if err != nil {
		return nil, err
	}
	return reply.Draft, nil
}
