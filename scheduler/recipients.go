package scheduler

import (
	"slices"

	"github.com/braidflow/braid/definitions"
)

// In BPMN a signal goes to every event that waits for it, and a message to only one.

// recipients leaves, of the steps that wait for a message, the one that has waited longest.
func (r *run) recipients(listeners []string) []string {
	if r.flow.Form != definitions.BPMN {
		return listeners
	}
	var oldest []string
	for _, key := range listeners {
		if r.awaitsMessage(key) && (oldest == nil || r.stepAt(key).Started < r.stepAt(oldest[0]).Started) {
			oldest = []string{key}
		}
	}
	return append(r.withoutMessages(listeners), oldest...)
}

// withoutMessages keeps a thrown signal from passing for a message of the same name.
func (r *run) withoutMessages(listeners []string) []string {
	return slices.DeleteFunc(listeners, r.awaitsMessage)
}

func (r *run) awaitsMessage(key string) bool { return !r.node(r.stepAt(key)).Listen.Broadcast }

func (r *run) stepAt(key string) *step {
	_, index := parseStepName(key)
	return r.peek(index)
}
