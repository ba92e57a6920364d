package bpmn_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

var eventStories = []story{{
	name:   "timers take durations and dates from variables",
	model:  catch("t1", timer("Duration", "${wait}")) + catch("t2", timer("Date", "${day}")) + "start > t1 > t2 > end",
	input:  `{"wait": "PT0.01S", "day": "2020-01-01T00:00:00Z"}`,
	script: "completed",
}, {
	name:   "a timer with a bad value fails",
	model:  catch("t", timer("Duration", "${wait}")) + "start > t",
	input:  `{"wait": "soon"}`,
	script: `failed "soon" is neither`,
}, {
	name:   "a cycle fires its count and leaves the task open",
	model:  sideline("t", "a", timer("Cycle", "R${times}/PT1H")) + "start > a \n t > remind",
	input:  `{"times": 2}`,
	script: "fire t; fire t; node t completed; open a remind remind; do remind; do remind; do a; completed",
}, {
	name:   "a cycle fires by the clock",
	model:  sideline("t", "a", timer("Cycle", "R3/PT0.01S")) + "start > a \n t > remind",
	script: "open a remind remind remind; node t completed",
}, {
	name:   "a cron boundary ends with its task",
	model:  sideline("t", "a", timer("Cycle", "0 0 9 29 2 ?")) + "start > a \n t > remind",
	script: "fire t; node t waiting; do a; node t cancelled; do remind; completed",
}, {
	name:   "a message boundary that does not interrupt fires each time",
	model:  sideline("m", "a", paid) + "start > a \n m > book",
	script: `signal Payment_received {"n": 1}; signal Payment_received {"n": 2}; open a book book; vars {"n": 2}`,
}, {
	name:   "one boundary interrupts and cancels the others",
	model:  boundary("m", "a", paid) + boundary("t", "a", hour) + "start > a \n m > b \n t > c",
	script: "signal Payment_received; open b; node a cancelled; node t cancelled; do b; completed",
}, {
	name:   "a message has one recipient, and a signal is no message",
	model:  catch("m1", paid) + catch("m2", paid) + catch("local", `<messageEventDefinition/>`) + throw("t", signal("local")) + "start > and > m1 > a \n and > m2 > b \n and > local > c \n and > task > t",
	script: "node t completed; signal Payment_received; open a; signal Payment_received; open a b; signal local; open a b c",
}, {
	name:   "an early message is kept, and an unknown one refused",
	model:  tag("receiveTask", "r", `messageRef="paid"`, "") + "start > a > r > b",
	script: "signal Payments_received ! did you mean; signal Payment_received; do a; open b",
}, {
	name:   "a published signal wakes every catch",
	model:  catch("s1", signal("SELF")) + catch("s2", signal("SELF")) + "start > and > s1 > a \n and > s2 > b",
	script: `emit SELF {"n": 1}; open a b; vars {"n": 1}`,
}, {
	name:   "a signal thrown at the end of a sub-process reaches its boundary",
	model:  sub("s", end("e", signal("local"))+"start2 > a > e") + boundary("b", "s", signal("local")) + "start > s > normal \n b > caught",
	script: "do a; open caught",
}, {
	name: "a thrown signal reaches a called process, and its own run once",
	model: call("call", "") + throw("t", signal("SELF")) + sideline("b", "w", signal("SELF")) +
		"start > and > call > after \n and > a > t \n and > w \n b > heard",
	called: catch("s", signal("SELF")) + "start > and > s \n and > ready",
	script: "do ready; do a; open after heard w",
}, {
	name:   "an interrupting event sub-process takes the place of its scope",
	model:  onEvent("h", tag("startEvent", "m", "", paid)+"m > refund") + onEvent("h2", tag("startEvent", "t", "", hour)+"t > x") + "start > and > a \n and > b",
	script: "open a b; signal Payment_received; open refund; node t cancelled; do refund; completed",
}, {
	name: "an event sub-process that does not interrupt runs each time and holds its scope",
	model: sub("s", onEvent("h", tag("startEvent", "m", `isInterrupting="false"`, paid)+"m > note")+"start2 > a") +
		"start > s > after",
	script: "signal Payment_received; signal Payment_received; open a note note; do a; do note; open note; do note; open after; node m cancelled",
}, {
	name:   "an event sub-process does not keep a run open",
	model:  onEvent("h", tag("startEvent", "t", "", hour)+"t > x") + "start > a",
	script: "node t waiting; do a; completed",
}, {
	name: "an error event sub-process catches first, but not its own errors",
	model: sub("s", onEvent("h", tag("startEvent", "caught", "", anyError)+end("again", late)+"caught > mend > again")+service("w", "late", "")+"start2 > and > w \n and > a") +
		boundary("b", "s", late) + "start > s \n b > outer",
	script: "open mend; do mend; open outer",
}}

func TestStartEvents(t *testing.T) {
	t.Parallel()
	b := start(t, engine.Config{})
	b.MustDeploy(document("starts", tag("startEvent", "start", `f:initiator="who"`, "")+tag("userTask", "a", `f:assignee="${who}"`, "")+
		tag("startEvent", "m", "", paid)+tag("startEvent", "s", "", signal("alarm"))+tag("startEvent", "t", "", timer("Cycle", "R2/PT1S"))+
		tag("startEvent", "past", "", timer("Date", "2020-01-01T00:00:00"))+
		assigned("own", "$INITIATOR", "")+"start > a \n start > own \n m > byMessage \n s > bySignal \n t > byTimer \n past > byDate"))
	_, err := b.Start(client.WithActor(t.Context(), wire.Actor{Name: "employee-1"}), client.Start{Flow: "starts"})
	require.NoError(t, err)
	b.MustStart("starts", nil)
	b.MustDeploy(document("sender", end("e", paid)+throw("t", signal("alarm"))+"start > t > e"))
	b.MustEnd(b.MustStart("sender", map[string]any{"order": 7}), wire.Completed)

	everyRun := &play{b: b}
	everyRun.awaitOpen(t, []string{"a@", "a@employee-1", "byDate", "byMessage", "bySignal", "byTimer", "byTimer", "own@", "own@employee-1"})
	run, _, _ := protocol.ParseItemID(everyRun.item(t, "byMessage"))
	require.JSONEq(t, `{"order": 7}`, string(b.MustGet(run).Variables))
}
