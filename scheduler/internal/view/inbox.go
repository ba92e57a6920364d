package view

import (
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/node/human"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// Inbox returns a page of open human tasks.
func Inbox(index *state.State, table *runs.Table, filter *wire.InboxFilter) (items []wire.Item) {
	var personal []string
	if filter.User != "" {
		personal = append(personal, human.OfUser(filter.User))
	}
	for _, group := range filter.Groups {
		personal = append(personal, human.OfGroup(group))
	}
	lists := personal
	if filter.Run != "" {
		lists = []string{human.OfRun(filter.Run)}
	} else if lists == nil {
		lists = []string{human.Everyone}
	}
	var cursor string
	if id, step, ok := protocol.ParseItemID(filter.Cursor); ok {
		cursor = key.Step(id, step)
	}
	for _, list := range lists {
		full := len(items) + filter.Size()
		for keys := range index.Pages(state.After(list, cursor, filter.Size())) {
			for r, s := range table.Steps(keys) {
				listed := func(list string) bool { return r.IsIndexed(s, list) }
				if personal == nil || slices.ContainsFunc(personal, listed) {
					items = append(items, human.Shown(r, s))
				}
			}
			if len(items) >= full {
				break
			}
		}
	}
	slices.SortFunc(items, protocol.CompareItems)
	items = slices.CompactFunc(items, func(a, b wire.Item) bool { return a.ID == b.ID })
	return items[:min(len(items), filter.Size())]
}
