package client

import (
	"context"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Who acts on a human task is given by WithActor.

func itemCommand(action wire.Action, item string) wire.Command {
	run, _, _ := protocol.ParseItemID(item)
	return wire.Command{Action: action, Run: run, Name: item}
}

// ClaimItem makes the actor a human task's assignee, unless someone else is.
func (c *Client) ClaimItem(ctx context.Context, item string) error {
	return c.Do(ctx, itemCommand(wire.ClaimItem, item))
}

// ReleaseItem gives a human task back to its candidates.
func (c *Client) ReleaseItem(ctx context.Context, item string) error {
	return c.Do(ctx, itemCommand(wire.Release, item))
}

// ReassignItem gives a human task to a person, to groups, or to both.
func (c *Client) ReassignItem(ctx context.Context, item, assignee string, groups ...string) error {
	command := itemCommand(wire.Reassign, item)
	command.Assignee = assignee
	command.Groups = groups
	return c.Do(ctx, command)
}

// CompleteItem submits a human task's form.
func (c *Client) CompleteItem(ctx context.Context, item string, output any) error {
	return c.SendItem(ctx, item, "", output)
}

// SendItem is CompleteItem, and then sends the run back to an earlier node or on to a later one.
func (c *Client) SendItem(ctx context.Context, item, to string, output any) error {
	command := itemCommand(wire.Complete, item)
	command.To = to
	return c.doWith(ctx, command, output)
}
