package client

import (
	"context"
	"slices"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Get returns a run with its nodes.
func (c *Client) Get(ctx context.Context, id string) (*wire.Run, error) {
	answer, err := c.askAbout(ctx, id, &protocol.Query{Run: &protocol.RunQuery{ID: id}})
	if err != nil {
		return nil, err
	}
	return answer.Run, nil
}

// History returns a page of what happened to a run.
func (c *Client) History(ctx context.Context, query wire.HistoryQuery) (*wire.History, error) {
	answer, err := c.askAbout(ctx, query.Run, &protocol.Query{History: &query})
	if err != nil {
		return nil, err
	}
	return answer.History, nil
}

// Explain says what each unfinished node of a run waits for.
func (c *Client) Explain(ctx context.Context, id string) (*wire.Explanation, error) {
	answer, err := c.askAbout(ctx, id, &protocol.Query{Explain: id})
	if err != nil {
		return nil, err
	}
	return answer.Explanation, nil
}

// A listing is a list that is spread over the partitions.
type listing[T any] struct {
	pick    func(*protocol.Answer) []T
	compare func(a, b T) int
	id      func(T) string
}

// page merges the partitions' pages, and returns the cursor of the next if there may be one.
func (l listing[T]) page(ctx context.Context, c *Client, flow string, query *protocol.Query, size int) ([]T, string, error) {
	all, err := collect(ctx, c, flow, query, l.pick)
	slices.SortFunc(all, l.compare)
	if len(all) < size {
		return all, "", err
	}
	return all[:size], l.id(all[size-1]), nil
}

// Runs returns a page of runs, newest first, and the cursor of the next, which is empty after the last.
func (c *Client) Runs(ctx context.Context, filter wire.RunFilter) (runs []wire.Run, next string, err error) {
	if filter.Status != "" && !slices.Contains(wire.RunStatuses, filter.Status) {
		const format = "%.40q is not a status of runs; use one of %v"
		return nil, "", wire.Errorf(wire.Invalid, format, filter.Status, wire.RunStatuses)
	}
	list := listing[wire.Run]{
		pick:    func(a *protocol.Answer) []wire.Run { return a.Runs },
		compare: func(a, b wire.Run) int { return strings.Compare(b.ID, a.ID) },
		id:      func(run wire.Run) string { return run.ID },
	}
	return list.page(ctx, c, filter.Flow, &protocol.Query{Runs: &filter}, filter.Size())
}

// DeadLetters returns a page of the nodes that are out of attempts.
func (c *Client) DeadLetters(ctx context.Context, filter wire.DeadFilter) (letters []wire.DeadLetter, next string, err error) {
	list := listing[wire.DeadLetter]{
		pick:    func(a *protocol.Answer) []wire.DeadLetter { return a.Dead },
		compare: func(a, b wire.DeadLetter) int { return strings.Compare(a.ID, b.ID) },
		id:      func(letter wire.DeadLetter) string { return letter.ID },
	}
	return list.page(ctx, c, filter.Flow, &protocol.Query{Dead: &filter}, filter.Size())
}

// Refusals returns a page of the events that flows could not use, newest first.
func (c *Client) Refusals(ctx context.Context, which wire.Page) (refusals []wire.Refusal, next string, err error) {
	return c.RefusalsOf(ctx, "", which)
}

// RefusalsOf is Refusals for one flow.
func (c *Client) RefusalsOf(ctx context.Context, flow string, which wire.Page) (refusals []wire.Refusal, next string, err error) {
	list := listing[wire.Refusal]{
		pick:    func(a *protocol.Answer) []wire.Refusal { return a.Refusals },
		compare: func(a, b wire.Refusal) int { return strings.Compare(b.ID, a.ID) },
		id:      func(refusal wire.Refusal) string { return refusal.ID },
	}
	return list.page(ctx, c, flow, &protocol.Query{Refusals: &wire.RefusalFilter{Page: which, Flow: flow}}, which.Size())
}

// Inbox returns a page of open human tasks.
func (c *Client) Inbox(ctx context.Context, filter wire.InboxFilter) (items []wire.Item, next string, err error) {
	list := listing[wire.Item]{
		pick:    func(a *protocol.Answer) []wire.Item { return a.Items },
		compare: protocol.CompareItems,
		id:      func(item wire.Item) string { return item.ID },
	}
	return list.page(ctx, c, "", &protocol.Query{Inbox: &filter}, filter.Size())
}
