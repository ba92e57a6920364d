package scheduler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// idAt is the beginning of the ids made in a millisecond.
func idAt(t time.Time) string {
	digits := fmt.Sprintf("%012x", max(t.UnixMilli(), 0))
	return digits[:8] + "-" + digits[8:]
}

func (c *Core) listRuns(filter *wire.RunFilter) []wire.Run {
	from, to := "", cmp.Or(filter.Cursor, "~")
	if !filter.Since.IsZero() {
		from = idAt(filter.Since)
	}
	if !filter.Until.IsZero() {
		to = min(to, idAt(filter.Until.Add(time.Millisecond)))
	}
	var ids []string
	if filter.Key != "" {
		ids = slices.DeleteFunc(c.runsByKey(filter), func(id string) bool { return id < from || id >= to })
	}
	for _, status := range wire.RunStatuses {
		if filter.Key == "" && (filter.Status == "" || filter.Status == status) {
			prefix := statusIndex(filter.Flow, status)
			for _, key := range c.state.Scan(Range{From: prefix + from, To: prefix + to, Limit: filter.Size(), Reverse: true}) {
				ids = append(ids, lastPart(key))
			}
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return strings.Compare(b, a) })
	ids = ids[:min(len(ids), filter.Size())]
	c.state.Prefetch(ids...)
	runs := make([]wire.Run, len(ids))
	for i, id := range ids {
		runs[i] = c.header(id).summary()
	}
	return runs
}

func (c *Core) runsByKey(filter *wire.RunFilter) (ids []string) {
	keys := []string{filter.Flow}
	if filter.Flow == "" {
		keys = c.namesUnder(flowIndex)
	}
	for i, flow := range keys {
		keys[i] = businessKey(flow, filter.Key)
	}
	c.state.Prefetch(keys...)
	for _, key := range keys {
		if mark := state.Get[record.Mark](c.state, key); mark != nil && (filter.Status == "" || filter.Status == c.header(mark.Run).status()) {
			ids = append(ids, mark.Run)
		}
	}
	return ids
}

func (c *Core) namesUnder(prefix string) (names []string) {
	for keys := range c.state.Pages(state.Prefix(prefix, stepsPerRead)) {
		for _, key := range keys {
			names = append(names, key[len(prefix):])
		}
	}
	return names
}

func (c *Core) listFlows() (flows []wire.Flow) {
	ids, drafts := c.namesUnder(flowIndex), c.namesUnder(draftKey(""))
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = flowKey(id)
	}
	c.state.Prefetch(keys...)
	for _, id := range ids {
		flow := c.flowView(id, false)
		if _, flow.Draft = slices.BinarySearch(drafts, id); flow.Draft || flow.Version > 0 {
			flows = append(flows, flow)
		}
	}
	return flows
}

func (c *Core) flowView(id string, whole bool) wire.Flow {
	stored := c.flowRecord(id)
	view := wire.Flow{Flow: id, Name: stored.Name, Version: stored.Live, Disabled: stored.Disabled}
	if !whole {
		return view
	}
	view.Draft = c.draft(id) != nil
	for i, version := range stored.Versions {
		view.Versions = append(view.Versions, wire.Version{Version: i + 1, Deployed: asTime(version.Deployed), Actor: version.Actor, Trial: version.Trial})
	}
	for i := range stored.Changes {
		view.Changes = append(view.Changes, noteView(&stored.Changes[i]))
	}
	return view
}

// after selects the keys under a prefix that follow a cursor.
func after(prefix, cursor string, limit int) Range {
	r := state.Prefix(prefix, limit)
	r.From += cursor + "\x00"
	return r
}

func (c *Core) inbox(filter *wire.InboxFilter) []wire.Item {
	var personal []string
	if filter.User != "" {
		personal = append(personal, inboxOf("user", filter.User))
	}
	for _, group := range filter.Groups {
		personal = append(personal, inboxOf("group", group))
	}
	lists := personal
	if filter.Run != "" {
		lists = []string{inboxOf("run", filter.Run)}
	} else if lists == nil {
		lists = []string{inboxOf("", "")}
	}
	var cursor string
	if run, step, ok := wire.ParseItemID(filter.Cursor); ok {
		cursor = stepName(run, step)
	}
	var items []wire.Item
	for _, list := range lists {
		found := 0
		for keys := range c.state.Pages(after(list, cursor, filter.Size())) {
			c.eachStep(keys, func(r *run, s *step) {
				if personal == nil || slices.ContainsFunc(personal, func(list string) bool { return slices.Contains(s.Rare.Keys, list+stepName(r.id, s.Index)) }) {
					items, found = append(items, r.itemView(s)), found+1
				}
			})
			if found >= filter.Size() {
				break
			}
		}
	}
	slices.SortFunc(items, wire.CompareItems)
	items = slices.CompactFunc(items, func(a, b wire.Item) bool { return a.ID == b.ID })
	return items[:min(len(items), filter.Size())]
}

func (r *run) itemView(s *step) wire.Item {
	node, human := r.node(s), s.Rare.Human
	return wire.Item{
		ID: r.itemID(s), Run: r.id, Flow: r.Flow, Key: r.Key, Node: node.ID, Name: cmp.Or(human.Name, node.Name, node.ID), Description: cmp.Or(human.Description, node.Description),
		Assignee: human.Who.Assignee, Users: human.Who.Users, Groups: append([]string{}, human.Who.Groups...),
		Form: FieldsView(r.formOf(s)), Data: r.json(human.Data), Created: asTime(s.Started), Due: asTime(human.Due),
	}
}

// FieldsView describes a form, or a flow's inputs.
func FieldsView(fields definitions.Fields) (view []wire.Field) {
	for _, field := range fields {
		shown := wire.Field{Name: field.Name, Type: field.Type, Description: field.Description, Required: field.Required}
		shown.Default, _ = encode(field.Default) // constants from a file are valid JSON
		for _, option := range field.Enum {
			shown.Enum = append(shown.Enum, marshal(option))
		}
		view = append(view, shown)
	}
	return view
}

func (c *Core) deadLetters(filter *wire.DeadFilter) (letters []wire.DeadLetter) {
	for keys := range c.state.Pages(after(deadIndex, filter.Cursor, max(filter.Size(), wire.DefaultLimit))) {
		c.eachStep(keys, func(r *run, s *step) {
			if id := r.node(s).ID; cmp.Or(filter.Flow, r.Flow) == r.Flow && cmp.Or(filter.Node, id) == id && len(letters) < filter.Size() {
				letters = append(letters, wire.DeadLetter{
					ID: stepName(r.id, s.Index), Run: r.id, Flow: r.Flow, Key: r.Key, Node: id, Item: r.itemIndex(s),
					Attempts: s.Attempt, Error: s.Rare.Error, Failed: asTime(s.Ended),
				})
			}
		})
		if len(letters) == filter.Size() {
			break
		}
	}
	return letters
}

func (c *Core) refusals(page wire.Page) (found []wire.Refusal) {
	keys := c.state.Scan(Range{From: refusalIndex, To: refusalIndex + cmp.Or(page.Cursor, "~"), Limit: page.Size(), Reverse: true})
	c.state.Prefetch(keys...)
	for _, key := range keys {
		stored := state.Get[record.Refusal](c.state, key)
		found = append(found, wire.Refusal{ID: lastPart(key), Time: asTime(stored.Time), Flow: stored.Flow, Event: stored.Event, Reason: stored.Reason, Data: stored.Data})
	}
	return found
}
