package flowtest

import (
	"slices"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

func (e *Engine) askAbout(run string, query *protocol.Query) (*protocol.Answer, error) {
	partition, err := partitionOf(run)
	if err != nil {
		return &protocol.Answer{}, err
	}
	return e.ask(partition, query)
}

// Get returns a run with its nodes.
func (e *Engine) Get(id string) (*wire.Run, error) {
	answer, err := e.askAbout(id, &protocol.Query{Run: &protocol.RunQuery{ID: id}})
	return answer.Run, err
}

// Explain says what each unfinished node of a run waits for.
func (e *Engine) Explain(id string) (*wire.Explanation, error) {
	answer, err := e.askAbout(id, &protocol.Query{Explain: id})
	return answer.Explanation, err
}

// History returns all that happened to a run, or to one of its nodes.
func (e *Engine) History(id, node string) (all []wire.HistoryEvent, err error) {
	for query := (&wire.HistoryQuery{Run: id, Node: node}); ; {
		answer, err := e.askAbout(id, &protocol.Query{History: query})
		if err != nil {
			return nil, err
		}
		all = append(all, answer.History.Events...)
		query.Cursor = answer.History.Next
		if query.Cursor == "" {
			return all, nil
		}
	}
}

// Runs lists the runs of a flow, or with none, of all flows, oldest first.
func (e *Engine) Runs(flow string) (all []wire.Run) {
	for n := range e.partitions {
		for filter := (&wire.RunFilter{Flow: flow}); ; {
			page := must(e.ask(n, &protocol.Query{Runs: filter})).Runs
			all = append(all, page...)
			if len(page) < filter.Size() {
				break
			}
			filter.Cursor = page[len(page)-1].ID
		}
	}
	slices.SortFunc(all, func(a, b wire.Run) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// Inbox lists open human tasks.
func (e *Engine) Inbox(filter wire.InboxFilter) (items []wire.Item) {
	for n := range e.partitions {
		items = append(items, must(e.ask(n, &protocol.Query{Inbox: &filter})).Items...)
	}
	slices.SortFunc(items, protocol.CompareItems)
	return items
}

// Refusals lists the latest events that flows could not use.
func (e *Engine) Refusals() (all []wire.Refusal) {
	for n := range e.partitions {
		all = append(all, must(e.ask(n, &protocol.Query{Refusals: &wire.RefusalFilter{}})).Refusals...)
	}
	return all
}

// DeadLetters lists the nodes that are out of attempts in a flow, or with none, in all flows, oldest run first.
func (e *Engine) DeadLetters(flow string) (all []wire.DeadLetter) {
	for n := range e.partitions {
		for filter := (&wire.DeadFilter{Flow: flow}); ; {
			page := must(e.ask(n, &protocol.Query{Dead: filter})).Dead
			all = append(all, page...)
			if len(page) < filter.Size() {
				break
			}
			filter.Cursor = page[len(page)-1].ID
		}
	}
	slices.SortFunc(all, func(a, b wire.DeadLetter) int { return strings.Compare(a.ID, b.ID) })
	return all
}
