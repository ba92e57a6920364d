package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/wire"
)

// settling is how long a transition waits for the work of the last one to finish.
const settling = 2 * time.Second

// Do applies any action to a run. The methods below are shorter ways to call it.
func (c *Client) Do(ctx context.Context, command wire.Command) (err error) {
	if command.Data, err = encode("the data", command.Data); err != nil {
		return err
	}
	if err := bindKey(ctx, string(command.Action), command.Run, command); err != nil {
		return err
	}
	return protocol.Relay(command, func(hop protocol.Command) (*protocol.Reply, error) { return c.command(ctx, hop) })
}

func (c *Client) command(ctx context.Context, command protocol.Command) (*protocol.Reply, error) {
	partition, err := runPartition(command.Run)
	if err != nil {
		return nil, err
	}
	entry := &protocol.Entry{Command: &command}
	subject := fmt.Sprintf("%s %s %q %t", command.Action, command.Run, command.Name, command.Hop == protocol.LaterHop)
	// Two people who happen to use the same key have not repeated each other.
	if actor := actorOf(ctx); actor != nil {
		subject += " " + actor.Name
	}
	began := time.Now()
	pauses := backoff.Backoff{First: 2 * time.Millisecond, Last: 250 * time.Millisecond}
	for {
		reply, err := c.change(ctx, partition, subject, entry)
		if !worthRepeating(err, time.Since(began)) || !pauses.Wait(ctx) {
			return reply, err
		}
	}
}

// worthRepeating reports whether a refusal is due to work that is about to end.
func worthRepeating(err error, waited time.Duration) bool {
	refused, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return false
	}
	return refused.Code == wire.Busy && waited < transport.Patience || refused.Soon && waited < settling
}

func (c *Client) doWith(ctx context.Context, command wire.Command, data any) (err error) {
	if command.Data, err = encode("the data", data); err != nil {
		return err
	}
	return c.Do(ctx, command)
}

// Pause begins no new node. Those that have begun go on, and so do their timers; the run's own timeout stands still.
func (c *Client) Pause(ctx context.Context, run string) error {
	return c.Do(ctx, wire.Command{Action: wire.Pause, Run: run})
}

// Resume ends a pause.
func (c *Client) Resume(ctx context.Context, run string) error {
	return c.Do(ctx, wire.Command{Action: wire.Resume, Run: run})
}

// Cancel stops a run and its children, and compensates what it had done.
func (c *Client) Cancel(ctx context.Context, run string) error {
	return c.Do(ctx, wire.Command{Action: wire.Cancel, Run: run})
}

// Withdraw is Cancel for the run's initiator.
func (c *Client) Withdraw(ctx context.Context, run string) error {
	return c.Do(ctx, wire.Command{Action: wire.Withdraw, Run: run})
}

// Retry gives each failed node of a run new attempts.
func (c *Client) Retry(ctx context.Context, run string) error {
	return c.Do(ctx, wire.Command{Action: wire.Retry, Run: run})
}

// Skip ends a node with an output, and lets its successors run. "ID[3]" names one item of a foreach.
func (c *Client) Skip(ctx context.Context, run, node string, output any) error {
	return c.doWith(ctx, wire.Command{Action: wire.Skip, Run: run, Name: node}, output)
}

// Rerun runs a node again, and all that follows it.
func (c *Client) Rerun(ctx context.Context, run, node string) error {
	return c.Do(ctx, wire.Command{Action: wire.Rerun, Run: run, Name: node})
}

// Fire ends a node's sleep or backoff now, or makes its human task due.
func (c *Client) Fire(ctx context.Context, run, node string) error {
	return c.Do(ctx, wire.Command{Action: wire.Fire, Run: run, Name: node})
}

// Signal gives data to the node that waits for a name, now or later.
func (c *Client) Signal(ctx context.Context, run, name string, data any) error {
	return c.doWith(ctx, wire.Command{Action: wire.Signal, Run: run, Name: name}, data)
}

// Transition moves a state machine. It waits for a guard that is a node.
func (c *Client) Transition(ctx context.Context, run, trigger string, data any) error {
	return c.doWith(ctx, wire.Command{Action: wire.Transition, Run: run, Name: trigger}, data)
}

// Migrate moves an open or failed run to a version; 0 is the live one. Nodes that the mapping leaves out keep their ids.
func (c *Client) Migrate(ctx context.Context, run string, version int, mapping map[string]string) error {
	return c.Do(ctx, wire.Command{Action: wire.Migrate, Run: run, Version: version, Mapping: mapping})
}

// PlanMigration says what Migrate would do, or why it would refuse.
func (c *Client) PlanMigration(ctx context.Context, run string, version int, mapping map[string]string) (*wire.MigrationPlan, error) {
	command := &wire.Command{Run: run, Version: version, Mapping: mapping}
	answer, err := c.askAbout(ctx, run, &protocol.Query{Migration: command})
	if err != nil {
		return nil, err
	}
	return answer.Migration, nil
}

// RetryDeadLetters retries all those of a flow and node, or with neither, all there are. It returns how many.
func (c *Client) RetryDeadLetters(ctx context.Context, flow, node string) (count int, err error) {
	if err := bindKey(ctx, "retry the dead letters of", flow, node); err != nil {
		return 0, err
	}
	for _, partition := range partitionsOf(flow) {
		filter := wire.DeadFilter{Flow: flow, Node: node, Page: wire.Page{Limit: wire.MaxLimit}}
		for more := true; more; more = filter.Cursor != "" {
			subject := fmt.Sprintf("redrive %q %q %s", flow, node, filter.Cursor)
			reply, err := c.change(ctx, partition, subject, &protocol.Entry{Redrive: &filter})
			if err != nil {
				return count, err
			}
			count += reply.Count
			filter.Cursor = reply.Cursor
		}
	}
	return count, nil
}

// RetryRefusals offers refused events to their flow again: those with the ids, or with none, all. It returns how many.
// One that is refused again keeps its id, and gets the new reason.
func (c *Client) RetryRefusals(ctx context.Context, flow string, ids ...string) (count int, err error) {
	if len(ids) > wire.MaxLimit {
		return 0, wire.Errorf(wire.TooLarge, "name at most %d refused events at once", wire.MaxLimit)
	}
	if err := bindKey(ctx, "retry the refused events of", flow, ids); err != nil {
		return 0, err
	}
	offer := protocol.Offer{Flow: flow, IDs: ids}
	for more := true; more; more = offer.Cursor != "" {
		subject := fmt.Sprintf("offer %q %s", flow, offer.Cursor)
		reply, err := c.change(ctx, protocol.FlowPartition(flow), subject, &protocol.Entry{Offer: &offer})
		if err != nil {
			return count, err
		}
		count += reply.Count
		offer.Cursor = reply.Cursor
	}
	return count, nil
}
