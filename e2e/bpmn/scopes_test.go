package bpmn_test

var scopeStories = []story{{
	name:   "a loop goes through nested sub-processes",
	model:  sub("outer", sub("inner", "start3 > and > a \n and > b")+"start2 > inner > c") + "start > outer > xor \n xor > outer if again \n xor > end",
	script: `do a; do b; do c {"again": true}; open a b; do b; do a; do c {"again": false}; completed`,
}, {
	name:   "two tokens open a sub-process twice",
	model:  sub("s", "start2 > a") + boundary("m", "s", paid) + "start > and > task1 > s > after \n and > task2 > s \n m > caught",
	script: "open a a; signal Payment_received; open a caught; do a; open after caught",
}, {
	name:   "an empty sub-process completes",
	model:  sub("s", "") + "start > s > end",
	script: "completed",
}, {
	name: "an error passes boundaries with other codes, and the exact code beats any",
	model: sub("outer", sub("inner", end("e", late)+"start3 > a > e")+boundary("other", "inner", `<errorEventDefinition errorRef="OTHER"/>`)+"start2 > and > inner \n and > b \n other > wrong") +
		boundary("any", "outer", anyError) + boundary("exact", "outer", `<errorEventDefinition errorRef="late" f:errorVariableName="code"/>`) +
		"start > outer \n any > wrong2 \n exact > right",
	script: `do a; open right; vars {"code": "LATE"}; node e completed; node outer cancelled; do right; completed`,
}, {
	name:   "a func's business error is caught",
	model:  service("w", "late", "") + boundary("b", "w", `<errorEventDefinition errorRef="late" c:errorMessageVariable="why"/>`) + "start > w \n b > end",
	script: `completed; vars {"why": "the parcel is late"}`,
}, {
	name: "an error carries its message",
	model: sub("s", end("e", `<errorEventDefinition errorRef="late" c:errorMessage="${days} days late"/>`)+"start2 > e") +
		boundary("b", "s", `<errorEventDefinition c:errorMessageVariable="why"/>`) + "start > s \n b > end",
	input:  `{"days": 2}`,
	script: `completed; vars {"days": 2, "why": "2 days late"}`,
}, {
	name:   "a data object with no value stays in its sub-process",
	model:  sub("s", `<dataObject id="d" name="x" itemSubjectRef="xsd:int"/>`+compute("w", "x", "x + 5")+"start2 > w") + "start > s",
	input:  `{"x": 1}`,
	script: `completed; vars {"x": 1}`,
}, {
	name:   "a technical failure is no business error",
	model:  service("w", "breaksOnce", "") + boundary("b", "w", anyError) + "start > w \n b > wrong",
	script: "failed it broke; open",
}, {
	name:   "an error that nothing catches fails the run",
	model:  end("e", late) + "start > e",
	script: "failed LATE",
}, {
	name:   "terminate ends only its sub-process",
	model:  sub("s", end("stop", terminate)+"start2 > and2 > a > stop \n and2 > b > and3 \n and2 > and3") + "start > and > s > after \n and > c",
	script: "open a b c; do a; open after c; do after; do c; completed",
}, {
	name:   "terminateAll ends the run and its children",
	model:  sub("s", end("stop", `<terminateEventDefinition f:terminateAll="true"/>`)+"start2 > a > stop") + call("call", "") + "start > and > s > after \n and > call",
	called: "start > inner",
	script: "open a inner; do a; completed",
}, {
	name:   "terminate in a called process lets the caller go on",
	model:  call("call", "") + "start > call > after",
	called: end("stop", terminate) + "start > and > a > stop \n and > b",
	script: "do a; open after",
}, {
	name:   "terminateAll in a called process ends the caller",
	model:  call("call", "") + "start > and > call > after \n and > b",
	called: end("stop", `<terminateEventDefinition f:terminateAll="true"/>`) + "start > a > stop",
	script: "do a; completed",
}, {
	name: "a call maps variables in and out",
	model: call("call", extensions(`<f:in source="x" target="y"/><f:in sourceExpression="${x + 1}" target="z"/><f:out sourceExpression="${y + z + n}" target="sum"/>`)) +
		"start > call",
	called: assigned("a", "${vars:exists(x)}", "") + "start > a",
	input:  `{"x": 1}`,
	script: `do a@false {"n": 10}; completed; vars {"x": 1, "sum": 13}`,
}, {
	name:   "a call can pass all variables, to a process that a variable names",
	model:  tag("callActivity", "call", `calledElement="${execution.processDefinitionKey}.${which}" f:inheritVariables="true"`, extensions(`<c:out variables="all"/>`)) + "start > call",
	called: compute("w", "twice", "x * 2") + "start > w",
	input:  `{"x": 2, "which": "called"}`,
	script: `completed; vars {"x": 2, "which": "called", "twice": 4}`,
}, {
	name:  "an error goes up through two calls",
	model: call("call", extensions(`<f:in sourceExpression="${2}" target="depth"/>`)) + boundary("b", "call", late) + "start > call \n b > caught",
	called: call("deeper", extensions(`<f:in sourceExpression="${depth - 1}" target="depth"/>`)) + end("e", late) +
		"start > and > side \n and > xor \n xor > deeper if depth > 1 \n xor > a > e",
	script: "open a side side; do a; open caught; do caught; completed",
}, {
	name:   "a timer on a call cancels the child",
	model:  call("call", "") + boundary("t", "call", hour) + "start > call \n t > after",
	called: "start > a",
	script: "open a; fire t; open after",
}, {
	name:   "a call of no flow fails by name",
	model:  call("call", "") + "start > call",
	script: "failed is deployed",
}, {
	name: "a sub-process has variables of its own",
	model: sub("s", extensions(`<c:inputOutput><c:inputParameter name="x">${x + 1}</c:inputParameter><c:outputParameter name="result">${x + step}</c:outputParameter></c:inputOutput>`)+
		`<dataObject id="d" name="step" itemSubjectRef="xsd:int">`+extensions("<f:value>5</f:value>")+"</dataObject>"+
		compute("w", "x", "x * 10")+compute("w2", "shared", "x")+"start2 > w > w2") + "start > s",
	input:  `{"x": 1}`,
	script: `completed; vars {"x": 1, "shared": 20, "result": 25}`,
}, {
	name:   "a standard loop repeats up to its maximum, under one boundary",
	model:  assigned("a", "${loopCounter}", `<standardLoopCharacteristics loopMaximum="3"><loopCondition>${more}</loopCondition></standardLoopCharacteristics>`) + sideline("t", "a", hour) + "start > a > b \n t > end",
	script: `fire t; do a@0 {"more": true}; node t completed; do a@1; do a@2; open b; vars {"more": true}`,
}, {
	name:   "a standard loop can test first",
	model:  assigned("a", "", `<standardLoopCharacteristics testBefore="true"><loopCondition>${false}</loopCondition></standardLoopCharacteristics>`) + "start > a > b",
	script: "open b",
}}

var instanceStories = []story{{
	name:   "an empty collection completes",
	model:  assigned("a", "${who}", each("who", "people", "", "")) + "start > a > b",
	input:  `{"people": []}`,
	script: "open b",
}, {
	name:   "a missing collection fails",
	model:  assigned("a", "${who}", each("who", "people", "", "")) + "start > a",
	script: `failed "people" holds no collection`,
}, {
	name:   "nested instances see the outer element",
	model:  sub("s", each("team", "${teams}", inTurn, "")+assigned("a", "${team.name}${who}${loopCounter}of${nrOfInstances}", each("who", "${team.people}", "", ""))+"start2 > a") + "start > s",
	input:  `{"teams": [{"name": "x", "people": ["p", "q"]}, {"name": "y", "people": ["r"]}]}`,
	script: "open a@xp0of2 a@xq1of2; do a; do a; open a@yr0of1; do a; completed",
}, {
	name:   "one rejection ends a vote",
	model:  assigned("vote", "${who}", each("who", "${['p', 'q', 'r']}", "", "<completionCondition>${!approved}</completionCondition>")) + "start > vote > b",
	script: `do vote@q {"approved": true}; open vote@p vote@r; do vote@r {"approved": false}; open b`,
}, {
	name: "a boundary on instances stops them all, and one inside stops one",
	model: sub("s", each("who", "${['p', 'q', 'r']}", "", "")+assigned("a", "${who}", "")+assigned("b", "${who}", "")+boundary("m", "a", paid)+"start2 > a \n m > b") +
		boundary("t", "s", hour) + "start > s \n t > after",
	script: "signal Payment_received; open a@q a@r b@p; do a@q; fire t; open after; do after; completed",
}, {
	name:   "an error in one instance stops the others",
	model:  sub("s", each("n", "${[1, 2]}", "", "")+end("e", late)+"start2 > a > e") + boundary("b", "s", late) + "start > s \n b > caught",
	script: "open a a; do a; open caught",
}, {
	name:   "terminate ends one instance",
	model:  sub("s", each("n", "${[1, 2]}", "", "")+end("stop", terminate)+"start2 > and > a > stop \n and > b") + "start > s > after",
	script: "open a a b b; do a; open a b; do a; open after",
}, {
	name: "terminateMultiInstance ends all instances, begun or not",
	model: sub("s", each("n", "${[1, 2, 3]}", inTurn, "")+sub("inner", end("stop", `<terminateEventDefinition f:terminateMultiInstance="true"/>`)+"start3 > a > stop")+"start2 > and > inner \n and > b") +
		"start > s > after",
	script: "open a b; do a; open after; do after; completed",
}, {
	name:   "each instance has its own inclusive join",
	model:  sub("s", each("n", "${[1, 2]}", "", "")+assigned("a", "${n}", "")+assigned("c", "${n}", "")+"start2 > or1 > a > or2 > c \n or1 > b > or2 if n == 2") + "start > s",
	script: "do a@2; do a@1; open b c@1; do b; open c@1 c@2",
}, {
	name:   "an error in one called instance cancels the others",
	model:  call("call", extensions(`<f:in source="who" target="who"/>`)+each("who", "${['p', 'q']}", "", "")) + boundary("b", "call", anyError) + "start > call \n b > caught",
	called: assigned("a", "${who}", "") + end("e", late) + "start > a > e",
	script: "open a@p a@q; do a@q; open caught",
}, {
	name:   "an instance's variables do not leak",
	model:  service("w", "echo", each("n", "list", "", "")) + "start > w",
	input:  `{"list": [1, 2]}`,
	script: `completed; vars {"list": [1, 2]}`,
}, {
	name:   "instances in a loop start anew, and add up in turn",
	model:  tag("serviceTask", "add", `f:expression="${execution.setVariable('sum', sum + n)}"`, each("n", "${[1, 2, 3]}", inTurn, "")) + "start > add > xor \n xor > add if sum < 12 \n xor > end",
	input:  `{"sum": 0}`,
	script: `completed; vars {"sum": 12}`,
}}

func undoTask(host, attributes string) string {
	return undoneBy(host, "un-"+host) + tag("userTask", "un-"+host, `isForCompensation="true" `+attributes, "")
}

var compensationStories = []story{{
	name:   "compensation goes backwards over what completed, once",
	model:  undoTask("a", "") + undoTask("b", "") + undoTask("never", "") + throw("undo", compensate) + throw("again", compensate) + "start > a > b > undo > again > never",
	script: "do a; do b; open un-b; do un-b; open un-a; do un-a; open never",
}, {
	name:   "compensation of one activity undoes each pass",
	model:  undoTask("a", "") + undoTask("b", "") + end("undo", `<compensateEventDefinition activityRef="a"/>`) + "start > a > xor \n xor > a if again \n xor > b > undo",
	script: `do a {"again": true}; do a {"again": false}; do b; open un-a; do un-a; do un-a; completed`,
}, {
	name: "compensation undoes each instance with its element",
	model: sub("s", each("who", "${['p', 'q']}", inTurn, "")+undoTask("task", `f:assignee="${who}"`)+"start2 > task") +
		assigned("a", "", each("n", "${[7]}", "", "")) + undoTask("a", `f:assignee="${n}"`) + throw("undo", compensate) + "start > s > a > undo",
	script: "do a; open un-a@7; do un-a; open un-task@q; do un-task; open un-task@p; do un-task; completed",
}, {
	name:   "a sub-process with a handler is undone by that alone",
	model:  sub("s", undoTask("task", "")+"start2 > task") + undoTask("s", "") + throw("undo", compensate) + "start > s > undo",
	script: "open un-s; do un-s; completed",
}, {
	name:   "an error boundary leads to compensation",
	model:  undoTask("task", "") + service("w", "late", "") + boundary("b", "w", late) + throw("undo", compensate) + "start > task > w \n b > undo > told",
	script: "do un-task; open told",
}, {
	name: "a compensation event sub-process undoes what is in its host",
	model: sub("s", undoTask("task", "")+onEvent("h", tag("startEvent", "c", "", compensate)+throw("inner", compensate)+"c > first > inner")+"start2 > task") +
		throw("undo", compensate) + "start > s > undo",
	script: "open first; do first; open un-task; do un-task; completed",
}, {
	name:   "an error event sub-process compensates its scope",
	model:  undoTask("task", "") + end("e", late) + onEvent("h", tag("startEvent", "c", "", late)+end("undo", compensate)+"c > undo") + "start > task > e",
	script: "do un-task; completed",
}, {
	name: "a handler that fails is retried",
	model: undoneBy("task", "w") + tag("serviceTask", "w", `isForCompensation="true" f:class="breaksOnce"`, "") + throw("undo", compensate) +
		"start > task > undo > after",
	script: "failed it broke; retry; open after",
}}
