package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// maxToken is well over the length of a real one.
const maxToken = 200

// Complete ends an attempt with an output.
// A repeat is harmless; wire.Conflict means that the attempt was superseded or cancelled.
func (c *Client) Complete(ctx context.Context, token string, output any) error {
	encoded, err := encode("the output", output)
	if err != nil {
		return err
	}
	return c.tell(ctx, message{Report: wire.Report{Token: token, Output: encoded}})
}

// Fail ends an attempt with an error. A permanent one is not retried.
func (c *Client) Fail(ctx context.Context, token, reason string, permanent bool) error {
	return c.Report(ctx, wire.Report{Token: token, Error: cmp.Or(reason, protocol.NoReason), Permanent: permanent})
}

// Report is Complete and Fail in full.
func (c *Client) Report(ctx context.Context, report wire.Report) error {
	output, err := encode("the output", report.Output)
	if err != nil {
		return err
	}
	report.Output = output
	return c.tell(ctx, message{Report: report})
}

// Heartbeat renews an attempt's lease.
func (c *Client) Heartbeat(ctx context.Context, token string) error {
	return c.tell(ctx, message{Report: wire.Report{Token: token}, heartbeat: true})
}

// A message is what a worker has to say of one task.
type message struct {
	wire.Report
	heartbeat bool
}

type pendingMessage = pending[message, *wire.Error]

func (c *Client) tell(ctx context.Context, m message) error {
	partition, ok := protocol.RunPartition(m.Token)
	if !ok || len(m.Token) > maxToken {
		return wire.Errorf(wire.NotFound, "no task has this token")
	}
	size := len(m.Output) + len(m.Error) + len(m.Code)
	p := c.reports[partition].add(ctx, size, func() message { return m })
	switch {
	case !p.answered():
		const late = "the report was not answered in time, and may still take effect; repeat it"
		return errors.Join(wire.Errorf(wire.Unavailable, late), ctx.Err())
	case p.result != nil:
		return p.result
	default:
		return p.err
	}
}

// aboutAnotherTask keeps two messages on one task apart, since refusals come back by token.
func aboutAnotherTask(batch []*pendingMessage, next *message) bool {
	return !slices.ContainsFunc(batch, func(p *pendingMessage) bool { return p.request.Token == next.Token })
}

func (c *Client) sendReports(partition int, batch []*pendingMessage) error {
	entry := &protocol.Entry{Exchange: &protocol.Exchange{}}
	for _, p := range batch {
		if p.request.heartbeat {
			entry.Exchange.Renew = append(entry.Exchange.Renew, p.request.Token)
		} else {
			entry.Exchange.Reports = append(entry.Exchange.Reports, p.request.Report)
		}
		// A task that is handed back keeps its token, so a repeat would take it from its next worker.
		if p.request.Unstarted {
			entry.ID = rand.Text()
		}
	}
	reply, err := c.link.Append(context.Background(), partition, entry)
	if err != nil {
		return err
	}
	for _, p := range batch {
		p.result = reply.Exchange.Refused[p.request.Token]
	}
	return nil
}
