package diagram_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/cmd/braid/internal/diagram"
	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/definitions/plan"
)

func compile(t *testing.T, source string) *plan.Flow {
	t.Helper()
	flows, err := load.Flows([]byte(source))
	require.NoError(t, err)
	return flows[0]
}

const loop = `
flow: pages
nodes:
  fetch: {type: func, ref: fetch, compensate: {type: func, ref: forget}}
  end: {needs: fetch, type: sleep, with: {for: 1s}, repeat: {from: fetch, while: "true", max: 3}}
`

func TestMermaidDrawsLoopsAndCompensations(t *testing.T) {
	require.Equal(t, `flowchart LR
  n0["fetch<br>func fetch"]
  n1(["end<br>sleep"])
  n2["fetch#58;undo<br>func forget"]
  n0 --> n1
  n0 -.->|"undo"| n2
  n1 -.->|"repeat"| n0
`, diagram.Mermaid(compile(t, loop)))
}

func TestDOTDrawsLoopsAndCompensations(t *testing.T) {
	require.Equal(t, `digraph "pages" {
  rankdir=LR;
  node [shape=box];
  n0 [label="fetch\nfunc fetch"];
  n1 [label="end\nsleep", style=rounded];
  n2 [label="fetch:undo\nfunc forget"];
  n0 -> n1;
  n0 -> n2 [label="undo"] [style=dashed];
  n1 -> n0 [label="repeat"] [style=dashed];
}
`, diagram.DOT(compile(t, loop)))
}

func TestATransitionShowsItsTriggerAndGuard(t *testing.T) {
	drawn := diagram.DOT(compile(t, `
flow: door
initial: closed
states: {closed: {}, open: {final: true}}
transitions:
  - {from: closed, to: open, trigger: push, guard: {type: func, ref: unlocked}}
`))
	require.Contains(t, drawn, `n0 -> n1 [label="push [unlocked]"];`)
	require.NotContains(t, drawn, "n2")
}

func TestAScopeHoldsItsMembers(t *testing.T) {
	var flow plan.Flow
	scope := flow.Add(&plan.Node{ID: "review", Kind: plan.Scope, Type: "scope"})
	flow.Add(&plan.Node{ID: "check", Type: "func", Parent: scope})
	require.Equal(t, "flowchart LR\n  subgraph n0[\"review<br>scope\"]\n    n1[\"check<br>func\"]\n  end\n", diagram.Mermaid(&flow))
	require.Contains(t, diagram.DOT(&flow), "subgraph cluster_n0 { n0 [label=\"review\\nscope\"];\n    n1 [label=\"check\\nfunc\"];\n  }\n")
}

func TestNamesStayText(t *testing.T) {
	flow := compile(t, `
flow: names
nodes:
  a: {type: set, name: "客户\"] <b>x</b> \\N &lt; %%\e\nclick"}
`)
	node := func(drawn string, line int) string { return strings.TrimSpace(strings.Split(drawn, "\n")[line]) }
	require.Equal(t, `n0["客户#34;#93; #60;b#62;x#60;/b#62; #92;N #38;lt#59; #37;#37;#27;<br>click<br>set"]`, node(diagram.Mermaid(flow), 1))
	require.Equal(t, `n0 [label="客户\"] <b>x</b> \\N &amp;lt; %% \nclick\nset"];`, node(diagram.DOT(flow), 3))
}
