package owner

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/braidflow/braid/definitions/flowfile"
	"github.com/braidflow/braid/internal/compiler"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// A script is what the users of one simulation deploy and do.
type script struct {
	main, child *model
	// operated simulations take random repairs, timeouts and migrations. The model does not say how their runs end.
	operated bool
	// other is a state machine or a BPMN process.
	other   string
	trigger triggered
	// limit is how many runs of the main flow may be open for each of slotKeys keys.
	limit, slotKeys int
	deathsLeft      int

	// wanted is how many runs of the main flow were asked for, with inputs from 1.
	wanted int
	// accepted has the run that each acknowledged start was answered with.
	accepted map[int]string
	attempts map[string]bool
	// keys has the task key of each step that was granted.
	keys map[string]string
	// sent counts the commands of each run and action.
	sent map[string]int
}

func (w *world) deploy(flow string, source []byte) {
	w.send(w.partitionOf(flow), &protocol.Entry{Deploy: &protocol.Deploy{Flow: flow, Source: source, Plan: planOf(flow, source), From: w.streamEnds()}},
		func(reply *protocol.Reply) { expect(reply.Error == nil, "%v in\n%s", reply.Error, source) })
}

const runTimeout = 400 * time.Millisecond

func (w *world) mainFile(flow flowfile.Flow) []byte {
	flow.Triggers, flow.Priority = []flowfile.Trigger{{Event: "go"}}, pick(w, []string{"", "high", "low"})
	if w.limit > 0 {
		flow.Concurrency = &flowfile.Concurrency{Key: keyOf(w.slotKeys), Limit: w.limit}
	}
	if w.operated {
		flow.Timeout = pick(w, []string{"", "", runTimeout.String()})
		if w.limit > 0 {
			flow.Concurrency.Overflow = pick(w, []string{"queue", "skip", "replace"})
		}
	}
	return must(flow.Source())
}

func (w *world) setUp() {
	w.script = &script{
		operated: w.chance(50), limit: pick(w, []int{0, 0, 1, 2}), slotKeys: 1 + w.random.IntN(2), deathsLeft: 2,
		accepted: map[int]string{}, attempts: map[string]bool{}, keys: map[string]string{}, sent: map[string]int{},
	}
	w.child = w.randomModel(fmt.Sprint("child", w.random.IntN(4)), 1+w.random.IntN(3), nil)
	w.main = w.randomModel("main", 1+w.random.IntN(pick(w, []int{4, 8, 20})), w.child)
	w.workers = []*simWorker{w.newWorker(), w.newWorker()}
	w.deploy(w.child.id, must(w.child.file().Source()))
	w.deploy("main", w.mainFile(w.main.file()))
	w.trigger = w.randomTrigger()
	if w.operated && w.chance(60) {
		var source string
		w.other, source = w.randomOther()
		w.deploy(w.other, []byte(source))
	}
	w.drain()
}

func (w *world) runID(flow string) string {
	var noise [4]byte
	binary.BigEndian.PutUint32(noise[:], w.random.Uint32())
	return protocol.DerivedRunID(flow, w.now, w.random.Uint64(), noise)
}

func (w *world) startRun() {
	w.wanted++
	n, input := w.wanted, fmt.Sprintf(`{"n":%d}`, w.wanted)
	for range pick(w, []int{1, 1, 2}) {
		if n%3 == 0 {
			w.emit("go", fmt.Sprint("event", n), input)
			continue
		}
		start := protocol.Start{Run: w.runID("main"), Flow: "main", Input: wire.JSON(input), Key: fmt.Sprint("key", n)}
		w.send(w.partitionOf("main"), &protocol.Entry{Starts: []protocol.Start{start}}, func(reply *protocol.Reply) {
			started := reply.Starts[0]
			if started.Error != nil {
				expect(w.operated && strings.Contains(started.Error.Message, "disabled"), "%v", started.Error)
				w.reach(disabledFlow, true)
				return
			}
			expect(w.accepted[n] == "" || w.accepted[n] == started.Run || w.operated, "the key %d started two runs", n)
			w.accepted[n] = started.Run
		})
	}
}

// act is one thing that a user does during the storm.
func (w *world) act() {
	switch roll := w.random.IntN(10); {
	case w.wanted < 2 || roll == 0 && w.wanted < 5:
		w.startRun()
	case roll == 1 && w.other != "":
		w.send(w.partitionOf(w.other), &protocol.Entry{Starts: []protocol.Start{{Run: w.runID(w.other), Flow: w.other, Input: wire.JSON(`{"n":0}`)}}}, nil)
	case len(w.runs) == 0:
	case roll >= 6 && w.operated:
		// The first runs are mostly those of the main flow, which has the most to repair.
		w.operate(pick(w, pick(w, [][]string{w.runs, w.runs[:min(len(w.runs), 2)]})))
	default:
		w.nudge(pick(w, w.runs))
	}
}

func (w *world) view(id string) *wire.Run {
	if answer := w.askAbout(id, &protocol.Query{Run: &protocol.RunQuery{ID: id}}); answer != nil {
		expect(answer.Run != nil, "the run %s has vanished: %v", id, answer.Error)
		return answer.Run
	}
	return nil
}

func (w *world) command(command wire.Command) {
	partition, _ := protocol.RunPartition(command.Run)
	w.sent[command.Run+" run."+string(command.Action)]++
	w.send(w.partitions[partition], &protocol.Entry{Command: &protocol.Command{Command: command}}, nil)
}

func inputOf(run *wire.Run) int { return decoded[struct{ N int }](run.Input).N }

var waitOfAnItem = regexp.MustCompile(`item \d+: waits for the (signal|event) "(.+)"`)

// nudge gives a run whatever it waits for from outside, and reports whether it is still open.
func (w *world) nudge(id string) (open bool) {
	run := w.view(id)
	if run == nil || run.Status.Ended() {
		return run == nil
	}
	data := wire.JSON(fmt.Sprintf(`{"n":%d}`, inputOf(run)))
	if run.Status == wire.Paused {
		w.command(wire.Command{Action: wire.Resume, Run: id})
	}
	for _, item := range w.askAbout(id, &protocol.Query{Inbox: &wire.InboxFilter{Run: id}}).Items {
		w.command(wire.Command{Action: wire.Complete, Run: item.Run, Name: item.ID, Data: data})
	}
	waits := w.checkExplanation(run)
	for _, node := range slices.Sorted(maps.Keys(waits)) {
		wait := waits[node]
		if item := waitOfAnItem.FindStringSubmatch(wait.Message); item != nil {
			wait = wire.Wait{Reason: item[1], On: item[2:]}
		}
		switch {
		case len(wait.On) == 0:
		case wait.Reason == "signal":
			w.command(wire.Command{Action: wire.Signal, Run: id, Name: wait.On[0], Data: data})
		case wait.Reason == "event":
			w.emit(wait.On[0], "", string(data))
		case wait.Reason == "transition":
			w.command(wire.Command{Action: wire.Transition, Run: id, Name: pick(w, wait.On), Data: data})
		}
	}
	return true
}

func (w *world) granted(task wire.Task) {
	attempt := fmt.Sprint(task.Key, " attempt ", task.Attempt)
	expect(!w.attempts[attempt], "%s was granted twice", attempt)
	w.attempts[attempt] = true
	step := task.Run + path.Base(task.Key)
	expect(cmp.Or(w.keys[step], task.Key) == task.Key, "the task %s has become %s", w.keys[step], task.Key)
	w.reach(renamedTask, !strings.Contains(task.Key, "/"+url.PathEscape(task.Node)+"/"))
	w.keys[step] = task.Key
}

// nodeOf returns the zero node for a task that the model does not know.
func (w *world) nodeOf(task wire.Task) modelNode {
	if m := w.modelOf(task.Flow); m != nil {
		if at := slices.IndexFunc(m.nodes, func(node modelNode) bool { return node.id == task.Node }); at >= 0 {
			return m.nodes[at]
		}
	}
	return modelNode{}
}

func (w *world) modelOf(flow string) *model {
	return map[string]*model{w.main.id: w.main, w.child.id: w.child}[flow]
}

// perform is the handler of every task.
func (w *world) perform(task wire.Task) wire.Report {
	report := wire.Report{Token: task.Token, Output: wire.JSON(checksum(task.Node, task.With))}
	switch node := w.nodeOf(task); {
	case task.Flow == w.other:
		return w.performOther(task)
	case node.broken && !w.main.healed, w.operated && w.fault(4):
		report.Error, report.Permanent = "broken", task.Attempt%2 == 0
	case task.Attempt <= node.flaky:
		report.Error = "flaky"
	}
	return report
}

func planOf(flow string, source []byte) []byte {
	return must(must(compiler.Flow(flow, source)).Encode())
}
