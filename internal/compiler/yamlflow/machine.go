package yamlflow

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression/native"
)

var inMachine = inRun.plus("data", "vars", "state", "transition")

// guardQueueTimeout keeps a guard with no worker from holding its run, and from making the transition
// long after it was asked for. Three attempts end before a client gives up waiting.
const guardQueueTimeout = 8 * time.Second

// A state is up to three nodes: its on_enter, the one that waits for a trigger, and its on_exit.
type state struct {
	first, rest, exit *plan.Node
	final             bool
}

type machine struct {
	*parser
	names  []string
	states map[string]*state
}

// readMachine compiles a state machine to the graph: a transition is an edge that waits for its trigger.
func (p *parser) readMachine(s section) {
	p.flow.Form = plan.StateMachine
	p.flow.Variables = true
	m := &machine{parser: p, states: map[string]*state{}}
	for _, entry := range p.pairs(p.required(s, "states"), "states") {
		m.readState(entry)
	}
	p.within = ""
	if initial := m.state(p.required(s, "initial")); initial != nil {
		p.flow.Starts = []*plan.Node{initial.first}
	}
	for i, transition := range elements(s.keys["transitions"]) {
		m.readTransition(i+1, transition)
	}
	if len(p.flow.Nodes) > definitions.MaxNodes {
		p.fault(s.at, "a flow has at most %d nodes, not %d", definitions.MaxNodes, len(p.flow.Nodes))
	}
}

func (m *machine) add(at *yaml.Node, node *plan.Node) *plan.Node {
	if m.flow.Node(node.ID) != nil {
		m.fault(at, "the id %q is already taken; rename the state", node.ID)
	}
	node.Line, node.Join = at.Line, plan.JoinEach
	return m.flow.Add(node)
}

func (m *machine) work(id string, at *yaml.Node) *plan.Node {
	node := m.add(at, &plan.Node{ID: id})
	m.readWork(node, m.section(at, quote(id), workKeys...), inMachine)
	return node
}

func (m *machine) readState(entry pair) {
	name := m.id(entry.key)
	m.within = name
	s := m.section(entry.value, "the state "+quote(name), "on_enter", "on_exit", "final", "name", "description")
	st := &state{final: m.flag(s.keys["final"])}
	st.rest = m.add(entry.key, &plan.Node{
		ID: name, Kind: plan.State, Type: "state", Name: m.text(s.keys["name"]), Description: m.text(s.keys["description"]),
	})
	st.first = st.rest
	if st.final {
		st.rest.Kind = plan.Set
		m.refuse(s, "would never run, since a final state is not left", "on_exit")
	}
	if work := s.keys["on_enter"]; work != nil {
		st.first = m.work(name+".on_enter", work)
		st.first.NamesTrigger = true
		plan.Connect(st.first, st.rest)
	}
	if work := s.keys["on_exit"]; work != nil {
		st.exit = m.work(name+".on_exit", work)
		st.exit.NamesTrigger, st.exit.Exclusive = true, true
	}
	st.first.Enters = name
	m.names = append(m.names, name)
	m.states[name] = st
}

func (m *machine) state(name *yaml.Node) *state {
	if name == nil {
		return nil
	}
	st := m.states[name.Value]
	if st == nil {
		m.fault(name, "there is no state %q%s", name.Value, m.suggest(name.Value, m.names))
	}
	return st
}

func (m *machine) sources(from *yaml.Node) []*state {
	var sources []*state
	for _, name := range elements(from) {
		if name.Value == "*" {
			for _, each := range m.names {
				if !m.states[each].final {
					sources = append(sources, m.states[each])
				}
			}
		} else if st := m.state(name); st != nil && st.final {
			m.fault(name, "%q is a final state, so no transition can leave it", name.Value)
		} else if st != nil {
			sources = append(sources, st)
		}
	}
	return sources
}

func (m *machine) readTransition(number int, node *yaml.Node) {
	s := m.section(node, "a transition", "from", "to", "trigger", "guard")
	sources := m.sources(m.required(s, "from"))
	to := m.state(m.required(s, "to"))
	trigger := m.id(m.required(s, "trigger"))
	var when *plan.Expr
	var guard *plan.Node
	var guardText string
	if at := s.keys["guard"]; at != nil && at.Kind == yaml.MappingNode {
		guard = m.work(fmt.Sprintf("%s:guard%d", trigger, number), at)
		guardText = guard.ID
		if guard.Kind == plan.Task {
			guard.QueueTimeout = cmp.Or(guard.QueueTimeout, guardQueueTimeout)
		}
		if guard.Ref.Is(plan.Text) {
			guardText = guard.Ref.Text
		}
	} else if at != nil {
		when = m.condition(at, inMachine)
		guardText = at.Value
	}
	if to == nil {
		return
	}
	for _, from := range sources {
		next := to.first
		if from.exit != nil {
			next = from.exit
			plan.Connect(from.exit, to.first).When = m.goesTo(to.rest.ID)
		}
		edge := plan.Connect(from.rest, next)
		edge.Name = to.rest.ID
		edge.Trigger = trigger
		edge.When = when
		edge.Guard = guard
		edge.GuardText = guardText
	}
}

// goesTo picks the way out of an on_exit node, which all of a state's transitions share.
func (p *parser) goesTo(name string) *plan.Expr {
	return native.Code(p.flow.Edition, "transition.to == "+strconv.Quote(name))
}
