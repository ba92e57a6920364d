package bpmn_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func field(name, text string) string {
	return fmt.Sprintf(`<f:field name=%q><f:expression>%s</f:expression></f:field>`, name, text)
}

var workStories = []story{{
	name:   "a class is a func that gets the variables and fields",
	model:  tag("serviceTask", "w", `f:class="org.example.Send"`, extensions(`<f:field name="text" stringValue="${x}"/>`+field("more", "${x + 1}"))) + "start > w",
	input:  `{"x": 1}`,
	script: `completed; vars {"x": 1, "ran": "func org.example.Send", "with": {"x": 1, "text": "${x}", "more": 2}}`,
}, {
	name:   "a call on a bean is a func",
	model:  compute("w", "r", "prices.quote(execution, x, 'a')") + "start > w",
	input:  `{"x": 1}`,
	script: `completed; vars {"x": 1, "r": {"ran": "func prices.quote", "with": {"x": 1, "arguments": [1, "a"]}}}`,
}, {
	name:   "a topic is a task type",
	model:  tag("serviceTask", "w", `f:type="external-worker" f:topic="billing"`, "") + "start > w",
	script: `completed; vars {"ran": "billing billing", "with": {}}`,
}, {
	name:   "a task that names nothing is the func of its id",
	model:  tag("serviceTask", "w", "", "") + "start > w",
	script: `completed; vars {"ran": "func w", "with": {}}`,
}, {
	name: "parameters go into and come out of a task",
	model: service("w", "echo", extensions(`<c:inputOutput><c:inputParameter name="a"><c:list><c:value>${x}</c:value><c:map><c:entry key="k">v</c:entry></c:map></c:list></c:inputParameter>`+
		`<c:inputParameter name="b">${a[0] + 1}</c:inputParameter><c:outputParameter name="out">${a[1].k}${b}</c:outputParameter></c:inputOutput>`)) + "start > w",
	input:  `{"x": 1}`,
	script: `completed; vars {"x": 1, "out": "v2"}`,
}, {
	name: "parameters go into and come out of an event",
	model: catch("m", extensions(`<c:inputOutput><c:outputParameter name="twice">${n * 2}</c:outputParameter></c:inputOutput>`)+paid) +
		end("e", extensions(`<c:inputOutput><c:inputParameter name="to">clerk</c:inputParameter></c:inputOutput>`)+`<messageEventDefinition c:type="external" c:topic="billing"/>`) +
		"start > m > e",
	script: `signal m {"n": 2}; completed; vars {"n": 2, "twice": 4, "ran": "billing billing", "with": {"n": 2, "twice": 4, "to": "clerk"}}`,
}, {
	name:   "a script in EL runs, and data is not evaluated",
	model:  tag("scriptTask", "w", `scriptFormat="juel" f:resultVariable="y"`, "<script>${x}!</script>") + "start > w",
	input:  `{"x": "${1 + 1}"}`,
	script: `completed; vars {"x": "${1 + 1}", "y": "${1 + 1}!"}`,
}, {
	name: "skip expressions count once a variable switches them on",
	model: tag("userTask", "a", `f:skipExpression="${true}"`, "") + tag("userTask", "b", `f:skipExpression="${true}"`, "") + "start > a > b > xor \n xor > c if false \n d" +
		tag("sequenceFlow", "f", `sourceRef="xor" targetRef="d" f:skipExpression="${true}"`, "<conditionExpression>${unset}</conditionExpression>"),
	script: `do a {"_FLOWABLE_SKIP_EXPRESSION_ENABLED": true}; open d; node b skipped`,
}, {
	name:   "a field that is not writable keeps its variable",
	model:  tag("userTask", "a", "", extensions(`<f:formProperty id="amount" writable="false"/>`)) + "start > a",
	input:  `{"amount": 9000}`,
	script: `do a {"amount": 1, "note": "ok"}; completed; vars {"amount": 9000, "note": "ok"}`,
}, {
	name: "forms convert, require, default and rename",
	model: tag("startEvent", "start", "", extensions(`<f:formProperty id="days" type="long" required="true"/>`)) +
		tag("userTask", "a", "", extensions(`<f:formProperty id="ok" variable="approved" type="boolean" required="true"/><f:formProperty id="days" type="long" default="9" required="true"/>`+
			`<f:formProperty id="way" type="enum" default="post"><f:value id="post"/><f:value id="mail"/></f:formProperty><f:formProperty id="hours" default="${days * 8}"/>`)) + "start > a",
	input: `{"days": "2"}`,
	script: `do a ! "ok" is required; do a {"ok": true, "way": "fax"} ! must be one of; do a {"ok": "true"}
		completed; vars {"days": 2, "approved": true, "way": "post", "hours": 16}`,
}}

func TestUserTasksInTheInbox(t *testing.T) {
	t.Parallel()
	b := start(t, engine.Config{})
	b.MustDeploy(document("inbox", tag("userTask", "a", `name="Claim ${execution.processInstanceBusinessKey}" c:candidateUsers="${users}, clerk-3" c:dueDate="P1D" c:formKey="claim"`,
		`<documentation>For ${nobody}</documentation><potentialOwner><resourceAssignmentExpression>`+
			`<formalExpression>user(clerk-4), group(${vars:getOrDefault(team, 'sales')}), audit</formalExpression></resourceAssignmentExpression></potentialOwner>`)+"start > a"))
	started, err := b.Start(t.Context(), client.Start{Flow: "inbox", Key: "c-7", Input: json.RawMessage(`{"users": ["clerk-1", "clerk-2"]}`)})
	require.NoError(t, err)
	item := (&play{b: b, run: started.Run}).inbox(t)[0]
	require.Equal(t, "Claim c-7", item.Name)
	require.Equal(t, "For ${nobody}", item.Description)
	require.Equal(t, []string{"clerk-1", "clerk-2", "clerk-3", "clerk-4"}, item.Users)
	require.Equal(t, []string{"sales", "audit"}, item.Groups)
	require.WithinDuration(t, item.Created.Add(24*time.Hour), item.Due, time.Second)
	require.JSONEq(t, `{"users": ["clerk-1", "clerk-2"], "formKey": "claim"}`, string(item.Data))
}

func TestSmallAndLargeChangesToLargeVariables(t *testing.T) {
	t.Parallel()
	b := start(t, engine.Config{DataDir: t.TempDir()})
	p := begin(t, b, story{name: "large", model: "start > a > xor \n xor > a if note != 'last' \n xor > end"})
	want := map[string]any{}
	for i, changes := range []map[string]any{
		{"list": make([]int, 5000), "note": "first"},
		{"note": "small"},
		{"note": strings.Repeat("x", 500), "more": 1},
		{"list": make([]int, 6000), "more": 2},
		{"note": nil},
		{"note": "last"},
	} {
		require.NoError(t, b.CompleteItem(t.Context(), p.item(t, "a"), changes))
		if maps.Copy(want, changes); i%2 == 0 {
			b.Restart()
		}
		expected, err := json.Marshal(want)
		require.NoError(t, err)
		require.JSONEq(t, string(expected), string(b.MustGet(p.run).Variables))
	}
	ended := b.MustEnd(p.run, wire.Completed)
	require.Equal(t, ended.Variables, ended.Output)
}

func TestInstancesAreNotEachGivenALongCollection(t *testing.T) {
	t.Parallel()
	b := start(t, engine.Config{})
	b.MustDeploy(document("long", tag("serviceTask", "w", `f:class="echo" f:resultVariable="with"`, each("n", "${list}", "", ""))+"start > w"))
	run := b.MustEnd(b.MustStart("long", map[string]any{"list": make([]int, 101)}), wire.Completed)
	var vars struct {
		List []int
		With map[string]any
	}
	require.NoError(t, json.Unmarshal(run.Variables, &vars))
	require.Len(t, vars.List, 101)
	require.NotContains(t, vars.With, "list")
	require.EqualValues(t, 101, vars.With["nrOfInstances"])
}
