package bpmn_test

var gatewayStories = []story{{
	name:   "an exclusive split with no conditions takes the first flow",
	model:  "start > xor > a \n xor > b",
	script: "open a; do a; completed",
}, {
	name:   "a task with several flows takes all, and a task runs for each token",
	model:  "start > a > b > d \n a > c > d",
	script: "do a; open b c; do b; do c; open d d; do d; running; do d; completed",
}, {
	name:   "a task's default flow is taken when no condition holds",
	model:  tag("userTask", "a", `default="a-c"`, "") + "start > a > c \n a > b if n > 1",
	script: `do a {"n": 1}; open c`,
}, {
	name:   "a parallel gateway ignores conditions",
	model:  "start > and \n and > a if false \n and > b",
	script: "open a b",
}, {
	name:   "a parallel join needs a token on each flow",
	model:  "start > and1 > a > xor > and2 > d \n and1 > b > xor \n and1 > c > xor2 > and2 \n and1 > e > xor2",
	script: "do a; do b; open c e; do c; open d e; do e; open d d",
}, {
	name:   "a join that can never fill fails the run",
	model:  "start > xor > a > and > c \n xor > b > and",
	script: `do a; failed the gateway "and" waits`,
}, {
	name:   "an unset variable is named",
	model:  "start > xor \n xor > a if amout > 1",
	input:  `{"amount": 2}`,
	script: `failed did you mean "amount"; node xor failed`,
}, {
	name:  "an inclusive join in a loop waits for the branches of each pass",
	model: "start > pick > or1 \n or1 > a > or2 > xor if x \n or1 > b > or2 if y \n xor > pick if again \n xor > end if !again",
	script: `do pick {"x": true, "y": true, "again": true}; do b; open a; do a
		do pick {"x": false}; open b; do b; do pick {"x": true, "y": false, "again": false}; open a; do a; completed`,
}, {
	name:   "an inclusive join goes on when its last branch turns away",
	model:  "start > and > a > or > c \n and > b > xor \n xor > or if joins \n xor > end if !joins",
	script: `do a; open b; do b {"joins": false}; open c; do c; completed`,
}, {
	name:   "an inclusive join waits for a sub-process and takes its boundary",
	model:  sub("s", "start2 > inner") + boundary("t", "s", hour) + "start > and > a > or > c \n and > s > or \n t > b > or",
	script: "do a; open inner; fire t; open b; do b; open c",
}, {
	name:   "an inclusive join waits for the host of a boundary that has fired",
	model:  sideline("t", "a", hour) + "start > a > or > c \n t > b > or",
	script: "fire t; do b; open a; do a; open c; do c; completed",
}, {
	name:   "an inclusive join waits for a token at another gateway",
	model:  "start > and1 > a > and2 > or > d \n and1 > b > and2 \n and1 > c > or",
	script: "do c; do a; open b; do b; open d",
}, {
	name: "an event-based gateway takes the first event in each pass",
	model: tag("eventBasedGateway", "race", "", "") + catch("t", hour) + catch("m", paid) + tag("receiveTask", "r", "", "") +
		"start > race > t > remind > race \n race > m > ship \n race > r > end",
	script: "node m waiting; fire t; open remind; node m cancelled; do remind; signal Payment_received; open ship; node t cancelled; do ship; completed",
}, {
	name: "links carry a token",
	model: throw("go", `<linkEventDefinition name="x"/>`) + catch("come", `<linkEventDefinition name="x"/>`) +
		"start > a > go \n come > b",
	script: "open a; do a; open b; do b; completed",
}, {
	name:   "with no start event every unreached node starts",
	model:  "a > c \n b",
	script: "open a b",
}, {
	name:   "any id that XML allows is a node's",
	model:  "start > 审批·1 > a.b-c",
	script: "do 审批·1; open a.b-c",
}}
