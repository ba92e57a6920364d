package bpmn

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/names"
)

var eventDefinitions = []string{
	"timerEventDefinition", "messageEventDefinition", "signalEventDefinition", "errorEventDefinition",
	"terminateEventDefinition", "compensateEventDefinition", "linkEventDefinition", "escalationEventDefinition",
	"conditionalEventDefinition", "cancelEventDefinition",
}

// kindOf returns "timer", "message" and so on, or nothing for a plain event.
func kindOf(event *element) string {
	if event == nil {
		return ""
	}
	return strings.TrimSuffix(event.name, "EventDefinition")
}

func (c *compiler) readEvent(sh *shape) {
	events := sh.all(eventDefinitions...)
	for _, reference := range sh.all("eventDefinitionRef") {
		events = append(events, c.lookUp(reference.text, eventDefinitions...))
		if events[len(events)-1] == nil {
			c.fault(reference, "there is no event definition %.220q", reference.text)
		}
	}
	if len(events) > 1 {
		c.fault(sh.element, "an event with several definitions is not supported; draw one event for each")
	}
	sh.event = cmp.Or(events...)
	kind := kindOf(sh.event)
	// A compensation boundary only points to its handler.
	if sh.name != "boundaryEvent" || kind != "compensate" {
		c.add(sh.element, sh.node)
	}
	var supported bool
	switch sh.name {
	case "startEvent":
		supported = c.readStart(sh)
	case "boundaryEvent":
		sh.node.Interrupts = kind == "error" || !isFalse(sh.attr("cancelActivity"))
		supported = kind == "compensate" || c.readCatch(sh, sh.node)
	case "intermediateCatchEvent":
		supported = kind == "link" || kind != "error" && c.readCatch(sh, sh.node)
	default:
		supported = c.readThrow(sh)
	}
	if !supported {
		c.fault(sh.element, "an event of the kind %q is not supported here", cmp.Or(kind, "none"))
	}
	takesParameters := slices.Contains([]string{"", "message", "signal", "timer"}, kind)
	if takesParameters && sh.name != "startEvent" && sh.name != "boundaryEvent" {
		c.readParameters(sh)
	}
}

func (c *compiler) readStart(sh *shape) bool {
	node, around := sh.node, sh.in.node
	kind := kindOf(sh.event)
	if around != nil && around.OnEvent {
		return c.readEventStart(sh)
	}
	if around != nil {
		return kind == ""
	}
	c.flow.InitiatorVariable = cmp.Or(c.flow.InitiatorVariable, sh.vendor("initiator"))
	if form := c.readForm(sh.element); form != nil {
		node.Result = form.result(true)
		if kind == "" {
			c.flow.Inputs = form.fields
		}
	}
	trigger := &plan.Trigger{Start: node}
	switch kind {
	case "":
		return true
	case "timer":
		trigger.Schedule = c.readSchedule(sh.event)
	case "message", "signal":
		trigger.Events = []string{c.eventName(sh, c.nameOf(sh, kind, sh.event))}
	default:
		return false
	}
	c.flow.Triggers = append(c.flow.Triggers, trigger)
	return true
}

// readEventStart makes the start of an event sub-process listen from outside it.
func (c *compiler) readEventStart(sh *shape) bool {
	node, handler := sh.node, sh.in.node
	if kindOf(sh.event) == "compensate" {
		undone := handler.Parent
		if undone != nil && undone.Compensate == nil {
			undone.Compensate = handler
			handler.Undoes = undone
		}
		return handler.Undoes != nil
	}
	node.Parent, node.EventStart = handler.Parent, true
	node.Interrupts = kindOf(sh.event) == "error" || !isFalse(sh.attr("isInterrupting"))
	plan.Connect(node, handler)
	sh.outer = c.add(sh.element, &plan.Node{ID: node.ID + ":begin", Kind: plan.Set, Type: "start", Parent: handler})
	return c.readCatch(sh, node)
}

func (c *compiler) readCatch(sh *shape, node *plan.Node) bool {
	switch kind := kindOf(sh.event); kind {
	case "timer":
		c.readTimer(sh.event, node)
	case "message":
		node.Kind = plan.Wait
		node.Listen = listenFor(c.nameOf(sh, kind, sh.event), plan.ToOne)
	case "signal":
		name := c.nameOf(sh, kind, sh.event)
		node.Kind = plan.Wait
		node.Listen = listenFor(name, plan.ToAll)
		if c.isGlobal(sh.event) {
			node.Listen.Event = c.eventName(sh, name)
		}
	case "error":
		node.Kind = plan.Catch
		node.Code = c.errorCode(sh.event, "")
		codeVariable := sh.event.vendor("errorVariableName", "errorCodeVariable")
		node.Result = errorVariables(codeVariable, sh.event.vendor("errorMessageVariable"))
	default:
		return false
	}
	node.Type = kindOf(sh.event)
	return true
}

func listenFor(name string, delivery plan.Delivery) *plan.Listen {
	return &plan.Listen{Signal: name, ByID: true, Delivery: delivery}
}

func errorVariables(code, message string) *plan.Expr {
	return call("errorVariables", args{"code": plan.Literal(code), "message": plan.Literal(message)})
}

func (c *compiler) readThrow(sh *shape) bool {
	node, event := sh.node, sh.event
	kind := kindOf(event)
	ends := sh.name == "endEvent"
	switch {
	case kind == "":
		return true
	case kind == "link" && !ends:
	case kind == "error" && ends:
		node.Kind = plan.Throw
		node.Code = c.errorCode(event, localID(event.attr("errorRef")))
		message := cmp.Or(event.vendor("errorMessage"), c.lookUp(event.attr("errorRef"), "error").vendor("errorMessage"))
		if message != "" {
			node.With = c.template(event, message)
		}
	case kind == "terminate" && ends:
		node.Kind = plan.Terminate
		node.TerminateAll = isTrue(event.vendor("terminateAll"))
		if isTrue(event.vendor("terminateMultiInstance")) && !node.TerminateAll {
			c.aimAtInstances(sh)
		}
	case kind == "signal":
		node.Kind = plan.Throw
		node.Signal = c.nameOf(sh, kind, event)
		node.With = c.readMappings(event.extensions("in"), false).ofVariables(nil)
		if c.isGlobal(event) {
			node.Ref = plan.Literal(c.eventName(sh, node.Signal))
		}
	case kind == "message":
		if !c.readImplementation(sh, event) {
			c.send(sh, event)
		}
		return true
	case kind == "compensate":
		node.Kind = plan.Undo
		c.throws = append(c.throws, sh)
		if isFalse(event.attr("waitForCompletion")) {
			c.fault(event, "a compensation is always waited for; remove waitForCompletion")
		}
	default:
		return false
	}
	node.Type = kind
	return true
}

// send publishes a message as an event, with the variables as its data.
func (c *compiler) send(sh *shape, holder *element) {
	name := c.eventName(sh, c.nameOf(sh, "message", holder))
	sh.node.Kind = plan.Emit
	sh.node.Type = "message"
	sh.node.Ref = plan.Literal(name)
	sh.node.With = sh.variables()
}

// nameOf returns the name of a message or signal. One that the file does not name goes by its id, or the event's.
func (c *compiler) nameOf(sh *shape, kind string, holder *element) string {
	reference := holder.attr(kind + "Ref")
	name := cmp.Or(c.lookUp(reference, kind).attr("name"), localID(reference), sh.node.ID)
	if hasExpression(name) {
		c.fault(sh.element, "the name of a %s cannot hold an expression, as %.80q does", kind, name)
	}
	return name
}

func (c *compiler) isGlobal(signalEvent *element) bool {
	return c.lookUp(signalEvent.attr("signalRef"), "signal").vendor("scope") != "processInstance"
}

// eventName puts "_" for what cannot be in a subject.
func (c *compiler) eventName(sh *shape, name string) string {
	words := strings.Split(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) || r == '*' || r == '>' {
			return '_'
		}
		return r
	}, name), ".")
	for i := range words {
		words[i] = cmp.Or(words[i], "_")
	}
	name = strings.Join(words, ".")
	c.check(sh.element, names.CheckEventName(name, false))
	return name
}

// errorCode takes a reference to no declared error for the code itself, as Flowable does.
func (c *compiler) errorCode(event *element, withoutCode string) string {
	code := event.attr("errorRef")
	if declared := c.lookUp(code, "error"); declared != nil {
		code = cmp.Or(declared.attr("errorCode"), withoutCode)
	}
	if hasExpression(code) {
		c.fault(event, "an error code cannot hold an expression, as %.80q does", code)
	}
	return code
}
