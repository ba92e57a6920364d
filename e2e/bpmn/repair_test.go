package bpmn_test

const forked = "start > first > and1 > a > and2 > last \n and1 > b > and2 \n"

var repairStories = []story{{
	name:   "a retry resumes inside nested scopes, with their boundaries",
	model:  sub("outer", sub("inner", service("w", "breaksOnce", "")+"start3 > w > a")+"start2 > inner") + boundary("t", "outer", hour) + "start > outer \n t > after",
	script: "failed it broke; retry; open a; fire t; open after",
}, {
	name:   "a retry fills a join that a failure held up",
	model:  service("w", "breaksOnce", "") + "start > and > w > or > last \n and > a > or",
	script: "node w failed; do a; failed it broke; retry; open last",
}, {
	name:   "a retry resumes instances in turn",
	model:  service("w", "breaksOnce", each("n", "${[1, 2]}", inTurn, "")) + "start > w",
	script: "failed item 0; retry; failed item 1; retry; completed",
}, {
	name:   "a retry reaches into a called process",
	model:  call("call", "") + "start > call > after",
	called: service("w", "breaksOnce", "") + "start > w",
	script: "failed it broke; retry; open after",
}, {
	name:   "a retry calls event sub-processes back",
	model:  service("w", "breaksOnce", "") + onEvent("h", tag("startEvent", "t", "", hour)+"t > x") + "start > w > a",
	script: "failed it broke; retry; open a; fire t; open x",
}, {
	name:   "skipping a failed gateway sets the variable that it lacked",
	model:  "start > xor \n xor > a if n == 1 \n xor > b if n == 2",
	script: `failed no variable "n"; skip xor {"n": 2}; open b`,
}, {
	name:   "skipping a sub-process cancels what is in it",
	model:  sub("s", "start2 > a") + boundary("t", "s", hour) + "start > s > b",
	script: "skip b ! cannot be skipped; skip s; open b; node t cancelled",
}, {
	name:   "skipping an error that nothing caught ends the run",
	model:  end("e", late) + "start > e",
	script: "failed LATE; skip e; completed",
}, {
	name:   "skipping a task with a result keeps the operator's output",
	model:  call("call", "") + "start > call > xor \n xor > a if ok",
	script: `failed is deployed; skip call {"ok": true}; open a`,
}, {
	name:   "a rerun of one branch keeps the other's token",
	model:  forked,
	script: "do first; do a; do b; rerun a; open a; do a; open last; do last; completed; rerun b; open b; do b; do last; completed",
}, {
	name:   "a rerun leaves the other branch running, in a loop too",
	model:  forked + "last > xor \n xor > first if false \n xor > end",
	script: "do first; do a; rerun a; open a b; do a; open b; do b; open last; do last; completed",
}, {
	name:   "sending back before a fork takes back both branches",
	model:  forked,
	script: "do first; send a b ! neither before nor after; do b; send a first; open first; do first; do a; open b; do b; open last",
}, {
	name:   "sending on into a branch does not wait for the other",
	model:  forked,
	script: "send first a; open a; do a; open last; do last; completed",
}, {
	name:   "a loop does not let a candidate send a run on",
	model:  assigned("b", "clerk", "") + "start > a > b > c > xor \n xor > a if again \n xor > end",
	script: "do a; clerk-sends b c ! only an operator; clerk-sends b a; open a",
}, {
	name:   "sending the last instance of a task to a branch beside it ends the task",
	model:  tag("userTask", "m", "", each("n", "${[1]}", "", "")) + "start > xor1 > and1 > m > and2 > last > xor2 \n and1 > b > and2 \n xor2 > xor1 if false \n xor2 > end",
	script: "send m b; open b; do b; open last",
}, {
	name:   "sending back through a boundary",
	model:  boundary("t", "a", hour) + "start > a \n t > escalated",
	script: "fire t; send escalated a; open a; node t waiting",
}, {
	name:   "a rerun takes back another choice",
	model:  "start > pick > xor \n xor > a > pick if x \n xor > b",
	script: `do pick {"x": true}; do a; do pick {"x": false}; open b; rerun a; open a`,
}, {
	name:   "a migration keeps tokens and maps a task",
	model:  forked,
	next:   boundary("t", "c", hour) + "start > first > and1 > c > extra > and2 > last \n and1 > b > and2 \n t > extra",
	script: "do first; do b; migrate ! no counterpart; migrate a c; open c; node t waiting; do c; do extra; open last; do last; completed",
}, {
	name:   "a migration reaches into instances of a sub-process",
	model:  sub("s", each("n", "${[1, 2]}", "", "")+catch("m", paid)+"start2 > m") + "start > s",
	next:   "start > task > s" + sub("s", each("n", "${[1, 2]}", "", "")+catch("m", paid)+assigned("a", "${n}", "")+"start2 > m > a"),
	script: "migrate; signal Payment_received; signal Payment_received; open a@1 a@2; do a; do a; completed",
}, {
	name:   "a migration mends a failed condition",
	model:  "start > xor \n xor > a if amout > 1",
	next:   "start > xor \n xor > a if amount > 1",
	input:  `{"amount": 2}`,
	script: "failed amout; migrate; retry; open a",
}, {
	name:   "a cancel empties scopes and children",
	model:  sub("s", call("call", "")+"start2 > and > call \n and > b") + onEvent("h", tag("startEvent", "t", "", hour)+"t > x") + "start > s",
	called: "start > a",
	script: "open a b; cancel; cancelled",
}}
