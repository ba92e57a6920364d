package owner

import (
	"slices"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// All of these outlast a storm, so the model knows how each ends. A slow service must not meet the
// queue timeout or the end of a lease, and a hung one answers only after its attempt has timed out.
const (
	longQueueTimeout = 70 * time.Second
	slowService      = 80 * time.Second
	longTimeout      = 90 * time.Second
	hungService      = 100 * time.Second
)

// A simCall is a task in callback mode that a service has yet to report on.
type simCall struct {
	task wire.Task
	due  time.Time
	hung bool
}

func (w *world) call(task wire.Task) {
	call := simCall{task: task, due: w.now}
	switch node := w.nodeOf(task); {
	case node.hangs && task.Attempt == 1 && task.TimeoutMS > 0:
		call.due, call.hung = w.now.Add(hungService), true
	case node.slow:
		call.due = w.now.Add(slowService)
	}
	w.calls = append(w.calls, call)
}

// callBack lets the service report on a call that is due. That may overtake the report of the worker that made it.
func (w *world) callBack() (progress bool) {
	at := slices.IndexFunc(w.calls, func(call simCall) bool { return !call.due.After(w.now) && !w.fault(50) })
	if at < 0 {
		return false
	}
	call := w.calls[at]
	w.calls = slices.Delete(w.calls, at, at+1)
	report := w.perform(call.task)
	if call.hung {
		report = wire.Report{Token: call.task.Token, Output: wire.JSON(`"too late"`)}
	}
	partition, _ := protocol.RunPartition(call.task.Run)
	for range pick(w, []int{1, 1, 2}) {
		w.send(w.partitions[partition], &protocol.Entry{Exchange: &protocol.Exchange{Reports: []wire.Report{report}}}, func(reply *protocol.Reply) {
			refused := reply.Exchange.Refused[report.Token] != nil
			if call.hung && !refused {
				expect(false, "%s took a callback after its timeout of %d ms%s", call.task.Key, call.task.TimeoutMS, w.story(w.view(call.task.Run)))
			}
			w.reach(lateCallback, call.hung)
			w.reach(slowCallback, !refused && w.nodeOf(call.task).slow)
		})
	}
	return true
}
