package bpmn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/names"
)

// Nodes are numbered in the order of the file, each sub-process before its contents.

// labels maps the elements that become nodes to the types that those show.
var labels = map[string]string{
	"startEvent":             "start",
	"endEvent":               "end",
	"intermediateCatchEvent": "event",
	"intermediateThrowEvent": "event",
	"boundaryEvent":          "event",
	"exclusiveGateway":       "exclusive",
	"parallelGateway":        "parallel",
	"inclusiveGateway":       "inclusive",
	"eventBasedGateway":      "event-based",
	"task":                   "task",
	"manualTask":             "manual",
	"userTask":               "human",
	"receiveTask":            "wait",
	"serviceTask":            "set",
	"sendTask":               "send",
	"businessRuleTask":       "rule",
	"scriptTask":             "set",
	"subProcess":             "subprocess",
	"callActivity":           "flow",
	"complexGateway":         "",
	"transaction":            "",
	"adHocSubProcess":        "",
}

func isFlowNode(e *element) bool {
	_, ok := labels[e.name]
	return ok && e.space == standard && e.parent != nil && isContainer(e.parent)
}

func isContainer(e *element) bool {
	return e.space == standard && slices.Contains([]string{"process", "subProcess", "transaction", "adHocSubProcess"}, e.name)
}

// A scope is a process or sub-process while it is compiled.
type scope struct {
	outer *scope
	node  *plan.Node
	// collections names the variables that the multi-instance activities around it go through.
	collections []string
	shapes      []*shape
	byID        map[string]*shape
}

// A shape is an element with its node.
type shape struct {
	*element
	in *scope
	// node does the work. Flows and boundaries connect to outer, which is another only around a loop.
	node, outer *plan.Node
	// event is the definition of an event, if it has one.
	event *element
	// collections are its scope's, and its own.
	collections []string
}

func (s *scope) find(reference string) *shape {
	return cmp.Or(s.byID[reference], s.byID[localID(reference)])
}

// readScope compiles what a process or sub-process holds, and returns its first nodes.
func (c *compiler) readScope(container *element, s *scope) []*plan.Node {
	s.byID = map[string]*shape{}
	for _, e := range container.children {
		if isFlowNode(e) {
			sh := &shape{element: e, in: s, collections: s.collections}
			s.shapes = append(s.shapes, sh)
			s.byID[e.attr("id")] = sh
			c.readShape(sh)
		}
	}
	for _, flow := range container.all("sequenceFlow") {
		c.connect(s, flow)
	}
	c.connectLinks(s)
	for _, sh := range s.shapes {
		if sh.name == "boundaryEvent" {
			c.attach(sh)
		}
		if len(sh.outer.In) < 2 {
			sh.outer.Join = plan.JoinEach
		}
	}
	if s.outer == nil {
		c.aimCompensations()
	}
	return c.firstNodes(container, s)
}

func (c *compiler) add(at *element, node *plan.Node) *plan.Node {
	if c.flow.Node(node.ID) != nil {
		c.fault(at, "another element has this id")
	}
	node.Line, node.Join = at.line, plan.JoinEach
	return c.flow.Add(node)
}

func (c *compiler) readShape(sh *shape) {
	id := cmp.Or(sh.attr("id"), fmt.Sprintf("%s:%d", sh.name, len(c.flow.Nodes)))
	if utf8.RuneCountInString(id) > names.MaxIDLength || strings.ContainsFunc(id, unicode.IsControl) {
		c.fault(sh.element, "an id has at most %d characters, on one line", names.MaxIDLength)
	}
	sh.node = &plan.Node{
		ID:          id,
		Name:        sh.attr("name"),
		Description: documentation(sh.element),
		Kind:        plan.Set,
		Type:        labels[sh.name],
		Parent:      sh.in.node,
	}
	sh.outer = sh.node
	switch {
	case sh.node.Type == "":
		c.add(sh.element, sh.node)
		c.fault(sh.element, "this kind of element is not supported")
		sh.ignore()
	case strings.HasSuffix(sh.name, "Event"):
		c.readEvent(sh)
	case strings.HasSuffix(sh.name, "Gateway"):
		c.readGateway(sh)
	default:
		c.readActivity(sh)
	}
}

func (c *compiler) readGateway(sh *shape) {
	node := c.add(sh.element, sh.node)
	switch sh.name {
	case "exclusiveGateway":
		node.Exclusive = true
	case "parallelGateway":
		node.Join = plan.JoinParallel
	case "inclusiveGateway":
		node.Join = plan.JoinInclusive
	default:
		node.Kind = plan.Race
		if isTrue(sh.attr("instantiate")) || sh.attr("eventGatewayType") == "Parallel" {
			c.fault(sh.element, "a gateway cannot start a process; use start events")
		}
	}
}

func (c *compiler) connect(s *scope, flow *element) {
	end := func(side string) *shape {
		found := s.find(flow.attr(side))
		if found == nil || flow.attr(side) == "" {
			c.fault(flow, "its %s %.220q is no element of the same process or sub-process", side, flow.attr(side))
			return nil
		}
		return found
	}
	from := end("sourceRef")
	to := end("targetRef")
	switch {
	case from == nil || to == nil:
	case to.name == "startEvent" || to.name == "boundaryEvent" || to.outer.OnEvent:
		c.fault(flow, "no flow can lead to the %s %q", to.name, to.node.ID)
	case from.name == "endEvent" || from.outer.OnEvent:
		c.fault(flow, "no flow can leave the %s %q", from.name, from.node.ID)
	case from.node.Kind == plan.Race:
		waits := to.outer.Kind == plan.Wait || to.outer.Kind == plan.Sleep
		if !waits || to.node.Host != nil || to.node.Foreach != nil || flow.child("conditionExpression").content() != "" {
			c.fault(flow, "an event-based gateway leads, with no condition, to catch events or receive tasks of its own")
		}
		to.node.Host = from.node
		to.node.Interrupts = true
		from.node.Boundaries = append(from.node.Boundaries, to.node)
	default:
		edge := plan.Connect(from.outer, to.outer)
		edge.Name = flow.attr("name")
		edge.Default = from.attr("default") != "" && localID(from.attr("default")) == localID(flow.attr("id"))
		// BPMN gives a condition no meaning on a default flow, or out of a parallel gateway.
		if !edge.Default && from.name != "parallelGateway" {
			edge.When = c.flowCondition(flow)
		}
	}
}

// firstNodes returns a scope's start event or, if it has none, every node that no flow leads to.
func (c *compiler) firstNodes(container *element, s *scope) []*plan.Node {
	var plain, triggered, unreached []*plan.Node
	for _, sh := range s.shapes {
		switch node := sh.outer; {
		case sh.name == "startEvent" && sh.event == nil:
			plain = append(plain, node)
		case sh.name == "startEvent":
			triggered = append(triggered, node)
		case node.Kind == plan.Race && node.Boundaries == nil:
			c.fault(sh.element, "it leads to no event")
		case node.In == nil && node.Host == nil && node.Undoes == nil && !node.OnEvent && !isTrue(sh.attr("isForCompensation")) &&
			sh.name != "boundaryEvent" && kindOf(sh.event) != "link":
			unreached = append(unreached, node)
		}
	}
	switch starts := slices.Concat(plain, triggered); {
	case len(plain) > 1, s.node != nil && len(starts) > 1:
		c.fault(container, "it has the start events %q and %q, and nothing says which to use", starts[0].ID, starts[1].ID)
	case starts != nil:
		return starts[:1]
	case unreached == nil && s.shapes != nil:
		c.fault(container, "it has no start event")
	}
	return unreached
}
