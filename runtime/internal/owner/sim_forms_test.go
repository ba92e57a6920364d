package owner

import (
	"fmt"
	"strings"

	"github.com/braidflow/braid/runtime/wire"
)

// randomOther returns a state machine or a BPMN process that can always come to an end.
func (w *world) randomOther() (flow, source string) {
	if w.chance(35) {
		return "machine", w.randomMachine()
	}
	return "process", w.randomProcess()
}

func (w *world) randomMachine() string {
	var states, transitions []string
	const work = "{type: func, ref: work, retry: {delay: 20ms}}"
	size := 1 + w.random.IntN(3)
	for i := range size {
		states = append(states, fmt.Sprintf("s%d: {%s}", i, pick(w, []string{"", "on_enter: " + work, "on_exit: " + work, "on_enter: " + work + ", on_exit: " + work})))
		guard := pick(w, []string{"", ", guard: data.n == 0", ", guard: {type: func, ref: guard, retry: {attempts: 1}}"})
		transitions = append(transitions,
			fmt.Sprintf("{from: s%d, to: s%d, trigger: next%s}", i, i+1, guard),
			fmt.Sprintf("{from: s%d, to: s%d, trigger: next}", i, size),
			fmt.Sprintf("{from: s%d, to: s%d, trigger: back%s}", i, w.random.IntN(i+1), guard))
	}
	return fmt.Sprintf("{flow: machine, initial: s0, timeout: %s, states: {%s, s%d: {final: true}}, transitions: [%s]}",
		pick(w, []string{"1h", "500ms"}), strings.Join(states, ", "), size, strings.Join(transitions, ", "))
}

func (w *world) performOther(task wire.Task) wire.Report {
	report := wire.Report{Token: task.Token, Output: wire.JSON(`{"done":true}`)}
	switch {
	case w.fault(15):
		report.Error, report.Permanent, report.Code = "broken", true, pick(w, []string{"", "oops"})
	case task.Ref == "guard":
		report.Output = wire.JSON(fmt.Sprint(w.chance(60)))
	case w.fault(30):
		report.Output = wire.JSON(`{"trigger":"next"}`)
	}
	return report
}
