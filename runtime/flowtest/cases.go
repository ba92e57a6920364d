package flowtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/runtime/wire"
)

type testCase struct {
	name  string
	now   time.Time
	mocks map[string][]Mock
	steps []step
}

type step struct {
	line int
	act  func(*play) error
	// refused is part of the error that the step must end in.
	refused *string
}

func (f *file) readCase(node *yaml.Node, number int, shared map[string][]Mock) *testCase {
	keys := f.Section(node, "a case", "name", "now", "input", "key", "user", "mocks", "steps", "expect", "refused")
	c := &testCase{name: cmp.Or(f.Text(keys["name"]), fmt.Sprint("case ", number)), mocks: f.readMocks(keys["mocks"])}
	for id, mocks := range shared {
		c.mocks[id] = append(c.mocks[id], mocks...)
	}
	if now := keys["now"]; now != nil {
		var err error
		c.now, err = calendar.ParseTime(now.Value)
		if err != nil {
			f.Fault(now, "%v", err)
		} else if c.now.Unix() <= 0 {
			f.Fault(now, "the clock must start after 1970")
		}
	}
	if keys["input"] != nil || keys["steps"] == nil || f.flows[0].Triggers == nil {
		c.steps = append(c.steps, step{node.Line, f.start(keys["input"], keys), f.refusal(keys)})
	} else if keys["refused"] != nil {
		f.Fault(keys["refused"], `"refused" is for a case with an "input"`)
	}
	for _, element := range f.Elements(keys["steps"]) {
		c.steps = append(c.steps, f.readStep(element))
	}
	if keys["refused"] == nil || keys["expect"] != nil {
		c.steps = append(c.steps, step{line: cmp.Or(keys["expect"], node).Line, act: f.readExpect(keys["expect"], true)})
	}
	return c
}

func (f *file) refusal(keys map[string]*yaml.Node) *string {
	if keys["refused"] == nil {
		return nil
	}
	return new(f.Text(keys["refused"]))
}

func (f *file) json(node *yaml.Node) wire.JSON { return must(jsonvalue.Encode(f.Data(node))) }

func (f *file) start(input *yaml.Node, keys map[string]*yaml.Node) func(*play) error {
	start := Start{Flow: f.flows[0].ID, Input: f.json(input), Key: f.Text(keys["key"])}
	start.Actor = &wire.Actor{Name: f.Text(keys["user"])}
	return func(p *play) error {
		_, err := p.StartWith(start)
		return err
	}
}

// stepKeys lists, for each kind of step, the keys that may go with it besides "refused".
var stepKeys = map[string][]string{
	"start": {"key", "user"}, "event": {"data", "id", "stream"}, "advance": nil, "expect": nil,
	"signal": {"data", "user", "run"}, "transition": {"data", "user", "run"},
	"complete": {"output", "user", "run"}, "skip": {"output", "user", "run"},
	"rerun": {"user", "run"}, "fire": {"user", "run"}, "do": {"user", "run"},
}

func (f *file) readStep(node *yaml.Node) step {
	var kind, first string
	for key := range f.Pairs(node, "a step") {
		if _, known := stepKeys[key.Value]; known {
			kind = cmp.Or(kind, key.Value)
		}
		first = cmp.Or(first, key.Value)
	}
	if kind == "" {
		f.Fault(node, "%q is no kind of step%s", cmp.Or(first, node.Value), names.Suggest(first, slices.Sorted(maps.Keys(stepKeys))))
		return step{}
	}
	keys := f.Section(node, "the step "+kind, append([]string{kind, "refused"}, stepKeys[kind]...)...)
	return step{node.Line, f.action(kind, keys), f.refusal(keys)}
}

func (f *file) action(kind string, keys map[string]*yaml.Node) func(*play) error {
	subject := keys[kind]
	switch kind {
	case "start":
		return f.start(subject, keys)
	case "expect":
		return f.readExpect(subject, false)
	case "advance":
		by := f.Duration(subject)
		return func(p *play) error { p.Advance(by); return nil }
	case "event":
		event := Event{Name: f.Text(subject), ID: f.Text(keys["id"]), Stream: f.Text(keys["stream"]), Data: f.json(keys["data"])}
		return func(p *play) error { return p.Emit(event) }
	}
	command := wire.Command{Action: wire.Action(kind), Name: f.Text(subject), Data: f.json(cmp.Or(keys["data"], keys["output"]))}
	switch kind {
	case "do":
		command.Action = wire.Action(f.Choice(subject, "pause", "resume", "cancel", "retry", "withdraw"))
	case "complete":
		f.node(subject, f.flows)
	case "skip", "rerun", "fire":
		id := *subject
		id.Value, _, _ = strings.Cut(id.Value, "[")
		f.node(&id, f.flows[:1])
	}
	user, number := f.Text(keys["user"]), f.Count(keys["run"])
	return func(p *play) (err error) {
		command.Run, err = p.runID(number)
		if err != nil {
			return err
		}
		if command.Action != wire.Complete {
			return p.Do(user, command)
		}
		for _, call := range p.Open() {
			if call.Node == command.Name && (call.Run == command.Run || call.Flow != p.flow.ID) {
				return p.Report(wire.Report{Token: call.Token, Output: command.Data})
			}
		}
		return p.Complete(command.Run, command.Name, user, command.Data)
	}
}

func (f *file) readMocks(node *yaml.Node) map[string][]Mock {
	mocks := map[string][]Mock{}
	for id, list := range f.Pairs(node, "mocks") {
		if mocked := f.node(id, f.flows); mocked != nil && mocked.Kind != plan.Task {
			f.Fault(id, `%q is a %s node, which no worker runs; use a step, or for a child flow, "children"`, id.Value, mocked.Type)
		}
		for _, element := range f.Elements(list) {
			mocks[id.Value] = append(mocks[id.Value], f.readMock(element))
		}
		if mocks[id.Value] == nil {
			mocks[id.Value] = []Mock{{}}
		}
	}
	return mocks
}

func (f *file) readMock(node *yaml.Node) Mock {
	keys := f.Section(node, "a mock", "output", "error", "permanent", "code", "takes", "hold", "attempt", "item", "call")
	mock := Mock{
		Attempt: f.Count(keys["attempt"]),
		Call:    f.Count(keys["call"]),
		Takes:   f.Duration(keys["takes"]),
		Hold:    f.Flag(keys["hold"]),
	}
	if keys["item"] != nil {
		mock.Item = new(f.Count(keys["item"]))
	}
	if failure := cmp.Or(keys["error"], keys["code"]); failure != nil {
		if keys["output"] != nil {
			f.Fault(keys["output"], "a mock has an output or an error, not both")
		}
		mock.Err = &executors.Failure{Err: errors.New(f.Text(failure)), Permanent: f.Flag(keys["permanent"]), Code: f.Text(keys["code"])}
		return mock
	}
	if keys["permanent"] != nil {
		f.Fault(keys["permanent"], `"permanent" needs an "error"`)
	}
	output := f.Value(keys["output"], "with", "ref", "attempt", "call")
	mock.Func = func(call Call) (any, error) {
		scope := language.Values{"with": must(jsonvalue.Decode(call.With)), "ref": call.Ref, "attempt": call.Attempt, "call": call.Number}
		value, err := expression.Eval(output, scope)
		if err != nil {
			return nil, executors.Permanent(fmt.Errorf("the mock on line %d: %w", node.Line, err))
		}
		return value, nil
	}
	return mock
}
