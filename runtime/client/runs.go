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

// page cuts a merged list to size, and returns the cursor of the next page if there may be one.
func page[T any](all []T, size int, compare func(a, b T) int, id func(T) string) ([]T, string) {
	slices.SortFunc(all, compare)
	if len(all) < size {
		return all, ""
	}
	return all[:size], id(all[size-1])
}

// Runs returns a page of runs, newest first, and the cursor of the next, which is empty after the last.
func (c *Client) Runs(ctx context.Context, filter wire.RunFilter) (runs []wire.Run, next string, err error) {
	if filter.Status != "" && !slices.Contains(wire.RunStatuses, filter.Status) {
		return nil, "", wire.Errorf(wire.Invalid, "%.40q is not a status of runs; use one of %v", filter.Status, wire.RunStatuses)
	}
	runs, err = collect(ctx, c, filter.Flow, &protocol.Query{Runs: &filter}, func(a *protocol.Answer) []wire.Run { return a.Runs })
	runs, next = page(runs, filter.Size(), func(a, b wire.Run) int { return strings.Compare(b.ID, a.ID) }, func(run wire.Run) string { return run.ID })
	return runs, next, err
}

// DeadLetters returns a page of the nodes that are out of attempts.
func (c *Client) DeadLetters(ctx context.Context, filter wire.DeadFilter) (letters []wire.DeadLetter, next string, err error) {
	letters, err = collect(ctx, c, filter.Flow, &protocol.Query{Dead: &filter}, func(a *protocol.Answer) []wire.DeadLetter { return a.Dead })
	letters, next = page(letters, filter.Size(), func(a, b wire.DeadLetter) int { return strings.Compare(a.ID, b.ID) },
		func(letter wire.DeadLetter) string { return letter.ID })
	return letters, next, err
}

// Refusals returns a page of the events that flows could not use, newest first.
func (c *Client) Refusals(ctx context.Context, which wire.Page) (refusals []wire.Refusal, next string, err error) {
	refusals, err = collect(ctx, c, "", &protocol.Query{Refusals: &which}, func(a *protocol.Answer) []wire.Refusal { return a.Refusals })
	refusals, next = page(refusals, which.Size(), func(a, b wire.Refusal) int { return strings.Compare(b.ID, a.ID) },
		func(refusal wire.Refusal) string { return refusal.ID })
	return refusals, next, err
}

// Inbox returns a page of open human tasks.
func (c *Client) Inbox(ctx context.Context, filter wire.InboxFilter) (items []wire.Item, next string, err error) {
	items, err = collect(ctx, c, "", &protocol.Query{Inbox: &filter}, func(a *protocol.Answer) []wire.Item { return a.Items })
	items, next = page(items, filter.Size(), protocol.CompareItems, func(item wire.Item) string { return item.ID })
	return items, next, err
}
