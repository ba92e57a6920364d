package client

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Stats returns the queues, the members, and the activity of the last minutes, up to a day's.
func (c *Client) Stats(ctx context.Context, minutes int) (*wire.Stats, error) {
	pick := func(a *protocol.Answer) []*wire.Stats { return []*wire.Stats{a.Stats} }
	parts, err := collect(ctx, c, "", &protocol.Query{Stats: &minutes}, pick)
	if err != nil {
		return nil, err
	}
	sum := &wire.Stats{Members: parts[0].Members}
	for _, part := range parts {
		sum.OpenRuns += part.OpenRuns
		sum.DeadLetters += part.DeadLetters
		sum.SetAside = append(sum.SetAside, part.SetAside...)
		sum.Queues = append(sum.Queues, part.Queues...)
		sum.Minutes = append(sum.Minutes, part.Minutes...)
	}
	sum.Queues = merge(sum.Queues, func(a, b wire.Queue) int {
		return cmp.Or(strings.Compare(a.Type, b.Type), strings.Compare(a.Ref, b.Ref))
	}, addQueue)
	sum.Minutes = merge(sum.Minutes, func(a, b wire.Minute) int { return a.Time.Compare(b.Time) }, addMinute)
	return sum, nil
}

// merge sorts a list, and adds up the elements that compare as equal.
func merge[T any](all []T, compare func(a, b T) int, add func(sum *T, next T)) []T {
	slices.SortFunc(all, compare)
	merged := []T{}
	for _, next := range all {
		if last := len(merged) - 1; last >= 0 && compare(merged[last], next) == 0 {
			add(&merged[last], next)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func addQueue(sum *wire.Queue, next wire.Queue) {
	sum.Depth += next.Depth
	if next.Oldest.Before(sum.Oldest) {
		sum.Oldest = next.Oldest
	}
}

func addMinute(sum *wire.Minute, next wire.Minute) {
	sum.Started += next.Started
	sum.Completed += next.Completed
	sum.Failed += next.Failed
	sum.Cancelled += next.Cancelled
	for i, count := range next.Durations {
		if i == len(sum.Durations) {
			sum.Durations = append(sum.Durations, 0)
		}
		sum.Durations[i] += count
	}
}
