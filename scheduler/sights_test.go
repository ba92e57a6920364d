package scheduler_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

var echoExecutor = executors.Func(func(_ context.Context, task *executors.Task) (any, error) { return task.With, nil })

// sights are the commands of a transcript that change nothing.
var sights = map[string]func(*stage, request){
	"show": (*stage).showRun, "runs": (*stage).showRuns, "history": (*stage).showHistory, "explain": (*stage).showExplanation,
	"plan": (*stage).showPlan, "load": (*stage).showLoad, "told": (*stage).showLifecycle, "keys": (*stage).showKeys,
	"refusals": (*stage).showRefusals, "versions": (*stage).showVersions, "tally": (*stage).showTally,
}

func (s *stage) ask(query *protocol.Query) *protocol.Answer {
	answer, err := s.Ask(protocol.FlowPartition(s.flow), query)
	require.NoError(s.t, err)
	return answer
}

func words(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), " ")
}

func (s *stage) showRun(r request) {
	run, err := s.Get(s.run(r.word(1)))
	if err != nil {
		s.printf("%v", err)
		return
	}
	s.printf("%s", words(string(run.Status), unless(!run.Compensating, "compensating"), string(run.Output), run.Error))
	for _, id := range slices.Sorted(maps.Keys(run.Nodes)) {
		node := run.Nodes[id]
		s.printf("%s: %s", id, words(string(node.Status), string(node.Output), node.Error,
			unless(node.Remaining == 0, fmt.Sprint("remaining=", node.Remaining)), unless(node.Attempts < 2, fmt.Sprint("attempts=", node.Attempts)),
			unless(node.Items == nil, fmt.Sprintf("%+v", *cmp.Or(node.Items, &wire.Progress{}))), unless(!node.Cached, "cached"), unless(!node.Undone, "undone")))
	}
}

// showRuns lists every run, or with options, searches the flow's.
func (s *stage) showRuns(r request) {
	runs := s.Runs("")
	if len(r.options) > 0 {
		filter := &wire.RunFilter{Flow: r.options["flow"], Status: wire.Status(r.options["status"]), Key: r.options["key"]}
		if filter.Limit = r.number("limit"); r.options["cursor"] != "" {
			filter.Cursor = s.run(r.options["cursor"])
		}
		for name, bound := range map[string]*time.Time{"since": &filter.Since, "until": &filter.Until} {
			if r.options[name] != "" {
				*bound = s.began.Add(s.duration(r.options[name]))
			}
		}
		runs = s.ask(&protocol.Query{Runs: filter}).Runs
	}
	for _, run := range runs {
		s.printf("%s", words(s.since(run.Created), run.ID, run.Flow, fmt.Sprint("v", run.Version), string(run.Status), run.Key, run.Error))
	}
}

// showTally counts the runs of each flow by status.
func (s *stage) showTally(request) {
	counts := map[string]int{}
	for _, run := range s.Runs("") {
		counts[words(run.Flow, string(run.Status))]++
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		s.printf("%s: %d", kind, counts[kind])
	}
}

// showHistory reads in pages of two, and checks them against one page.
func (s *stage) showHistory(r request) {
	query := &wire.HistoryQuery{Run: s.run(r.word(1)), Node: r.word(2), Page: wire.Page{Limit: 2}}
	partition, _ := protocol.RunPartition(query.Run)
	var paged []wire.HistoryEvent
	for more := true; more; more = query.Cursor != "" {
		answer, err := s.Ask(partition, &protocol.Query{History: query})
		require.NoError(s.t, err)
		paged, query.Cursor = append(paged, answer.History.Events...), answer.History.Next
	}
	whole, err := s.History(query.Run, query.Node)
	require.NoError(s.t, err)
	require.Equal(s.t, whole, paged)
	for _, h := range paged {
		if !strings.HasPrefix(h.Type, r.options["type"]) {
			continue
		}
		s.printf("%s", words(s.since(h.Time), h.Type, h.Node+unless(h.Item == nil, fmt.Sprintf("[%d]", *cmp.Or(h.Item, new(0)))),
			unless(h.Attempt == 0, fmt.Sprint("#", h.Attempt)), unless(h.Worker == "", "on "+h.Worker), unless(h.Actor == "", "by "+h.Actor),
			h.Detail, h.Child, string(h.Input), string(h.Output), h.Error))
	}
}

func (s *stage) showExplanation(r request) {
	e, err := s.Explain(s.run(r.word(1)))
	require.NoError(s.t, err)
	s.printf("%s", words(string(e.Status), e.Summary, fmt.Sprint("path=", e.CriticalPath)))
	for _, id := range slices.Sorted(maps.Keys(e.Nodes)) {
		wait := e.Nodes[id]
		s.printf("%s (%s): %s", id, wait.Reason, words(wait.Message, unless(wait.Until.IsZero(), "until "+s.since(wait.Until))))
	}
}

func (s *stage) showPlan(r request) {
	if answer, err := s.Ask(protocol.FlowPartition(s.flow), &protocol.Query{Migration: s.command(r)}); err != nil {
		s.printf("%v", err)
	} else {
		s.printf("%+v", *answer.Migration)
	}
}

// showLoad prints all that the flow's partition still holds open.
func (s *stage) showLoad(request) {
	stats, queued := s.ask(&protocol.Query{Stats: new(0)}).Stats, 0
	for _, queue := range stats.Queues {
		queued += queue.Depth
	}
	s.printf("open=%d queued=%d running=%d timers=%t", stats.OpenRuns, queued, len(s.Open()), !s.NextTimer().IsZero())
	letters := s.DeadLetters("")
	require.Len(s.t, letters, stats.DeadLetters)
	for _, letter := range letters {
		s.printf("dead: %s %s: %s", letter.Run, letter.Node, letter.Error)
	}
}

func (s *stage) showLifecycle(request) {
	for _, event := range s.Lifecycle[s.told:] {
		s.printf("%s", words(event.ID, event.Event, event.Key, event.Node, string(event.Output)))
	}
	s.told = len(s.Lifecycle)
}

func (s *stage) showKeys(request) {
	for _, call := range s.Calls {
		s.printf("%s attempt %d", call.Key, call.Attempt)
	}
}

func (s *stage) showRefusals(request) {
	for _, refusal := range s.Refusals() {
		s.printf("%s %s: %s", refusal.Event, refusal.Data, refusal.Reason)
	}
}

func (s *stage) showVersions(request) {
	for _, change := range s.ask(&protocol.Query{Flow: &protocol.FlowQuery{Flow: s.flow}}).Source.Flow.Changes {
		s.printf("%s %s", change.Type, change.Detail)
	}
}
