package flowtest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/flowtest"
)

func TestExamplesPassTheirTests(t *testing.T) {
	paths, err := filepath.Glob("../../examples/*/*.test.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		report, err := flowtest.RunFile(path)
		require.NoError(t, err, path)
		for _, c := range report.Cases {
			require.Empty(t, c.Failures, "%s: %s", path, c.Name)
		}
	}
}

var flows = map[string]string{
	"order.yaml": `
flow: order
nodes:
  fetch: {type: func, ref: fetch, foreach: "${input.ids ?? []}", with: "${item}"}
  go: {needs: fetch, type: wait, with: {signal: go}}
  review: {needs: go, when: nodes.go == "review", type: human, with: {assignee: manager}}
  child: {needs: go, when: nodes.go == "child", type: flow, ref: child}
output: ${nodes.fetch}`,
	"child.yaml":  `{flow: child, nodes: {work: {type: func, ref: work}}}`,
	"broken.yaml": `{flow: broken, nodes: {a: {type: set, needs: b}}}`,
	"door.yaml": `
flow: door
initial: shut
states: {shut: {}, open: {}, gone: {final: true}}
transitions:
  - {from: shut, to: open, trigger: push, guard: {type: func, ref: unlocked}}
  - {from: open, to: gone, trigger: leave}`,
	"nightly.yaml": `{flow: nightly, triggers: [{cron: "0 2 * * *"}], nodes: {nap: {type: sleep, with: {for: 1h}}}}`,
}

func TestFiles(t *testing.T) {
	for name, test := range map[string]struct{ file, want string }{
		"mocks by item and attempt": {`cases: [{input: {ids: [1, 9007199254740993]}, steps: [{signal: go}], expect: {output: [no, 9007199254740993], nodes: {fetch: {calls: 3}}},
  mocks: {fetch: [{item: 1, attempt: 1, error: busy}, {item: 0, output: no}, {output: "${with}"}]}}]`, ""},
		"a held task": {`cases: [{input: {ids: [1]}, mocks: {fetch: {hold: true}}, expect: {output: [5], took: 30d},
  steps: [{advance: 30d}, {complete: fetch, output: 5}, {signal: go}]}]`, ""},
		"a person": {`cases: [{steps: [{signal: go, data: review}, {expect: {inbox: [review]}},
  {complete: review, user: finance-1, refused: assigned to}, {complete: review, user: manager, output: {ok: true}}],
  expect: {nodes: {review: {output: {ok: true}}, child: skipped}}}]`, ""},
		"a child": {`{children: child.yaml, mocks: {child/work: {}}, cases: [{steps: [{signal: go, data: child}]}]}`, ""},
		"a guard": {`{flow: door.yaml, cases: [{mocks: {"push:guard1": [{call: 1, output: false}, {output: true, takes: 1m}]},
  steps: [{transition: push, refused: is false}, {transition: push}], expect: {state: open}}]}`, ""},
		"a schedule": {`{flow: nightly.yaml, cases: [{now: 2027-05-01, steps: [{advance: 50h}], expect: {runs: 3, took: 1h}}]}`, ""},

		"no mock":          {`cases: [{input: {ids: [1]}}]`, `line 1: the node "fetch" of order waits for a mock: call 1, attempt 1, of func fetch`},
		"no end":           {`cases: [{}]`, `line 1: the run does not end: go: waits for the signal "go"`},
		"no child":         {`cases: [{steps: [{signal: go, data: child}]}]`, `line 1: the run is failed, not completed: node "child" failed: no flow "child" is deployed`},
		"no run":           {`{flow: nightly.yaml, cases: [{steps: [{advance: 1m}]}]}`, `line 1: run 1 has not started; give the case an "input", or an event that a trigger takes`},
		"no refusal":       {`cases: [{steps: [{signal: go, refused: x}]}]`, `line 1: the step was not refused`},
		"wrong values":     {"cases:\n- steps: [{signal: go}]\n  expect:\n    output: null\n    nodes: {go: skipped}", "line 4: the output is [], not null\nline 5: the status of go is \"completed\", not \"skipped\""},
		"a misspelt key":   {"cases:\n- expcet: {}", `2:3: unknown key "expcet" in a case; did you mean "expect"?`},
		"a misspelt node":  {"cases:\n- mocks: {fecth: {}}", `2:11: there is no node "fecth"; did you mean "fetch"?`},
		"a misspelt step":  {"cases:\n- steps: [{singal: go}]", `2:11: "singal" is no kind of step; did you mean "signal"?`},
		"a misspelt name":  {`{mocks: {fetch: {output: "${wtth}"}}, cases: [{}]}`, `1:26: unknown name "wtth"; did you mean "with"?`},
		"a mock of a wait": {`cases: [{mocks: {go: {}}}]`, `1:18: "go" is a wait node, which no worker runs; use a step, or for a child flow, "children"`},
		"no cases":         {`mocks: {}`, `1:1: a test file needs a list of "cases"`},
		"a broken flow":    {`{flow: broken.yaml}`, `1:8: broken.yaml:1:46: there is no node "b"; did you mean "a"?`},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for name, text := range flows {
				require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
			}
			path := filepath.Join(dir, "order.test.yaml")
			require.NoError(t, os.WriteFile(path, []byte(test.file), 0o600))
			report, err := flowtest.RunFile(path)
			if err != nil {
				require.EqualError(t, err, test.want)
				return
			}
			require.Equal(t, test.want, strings.Join(report.Cases[0].Failures, "\n"))
			require.Equal(t, test.want == "", report.Passed())
		})
	}
}
