package bpmn

import (
	"cmp"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
)

// These tie together the elements that no sequence flow connects.

func (sh *shape) isActivity() bool {
	return !strings.HasSuffix(sh.name, "Event") && !strings.HasSuffix(sh.name, "Gateway")
}

func (c *compiler) attach(boundary *shape) {
	host := boundary.in.find(boundary.attr("attachedToRef"))
	switch {
	case host == nil || !host.isActivity():
		c.fault(boundary.element, "it is attached to %.220q, which is no activity of the same process or sub-process",
			boundary.attr("attachedToRef"))
	case isTrue(host.attr("isForCompensation")) || host.node.OnEvent:
		c.fault(boundary.element, "a compensation handler or an event sub-process cannot have boundary events")
	case kindOf(boundary.event) == "compensate":
		c.attachHandler(boundary, host)
	default:
		boundary.node.Host = host.outer
		host.outer.Boundaries = append(host.outer.Boundaries, boundary.node)
	}
}

// readAssociations notes what each element is associated with. Modellers put associations in any scope.
func (f *file) readAssociations(container *element) {
	for _, e := range container.children {
		if e.name == "association" {
			source := localID(e.attr("sourceRef"))
			target := localID(e.attr("targetRef"))
			f.associated[source] = append(f.associated[source], target)
			f.associated[target] = append(f.associated[target], source)
		} else if isContainer(e) || e.name == "collaboration" {
			f.readAssociations(e)
		}
	}
}

func (c *compiler) attachHandler(boundary, host *shape) {
	var handler *shape
	for _, id := range c.associated[boundary.attr("id")] {
		if found := boundary.in.find(id); found != nil && found.isActivity() {
			handler = found
		}
	}
	switch {
	case handler == nil || boundary.node.Out != nil:
		c.fault(boundary.element,
			"a compensation boundary needs an association to the activity that undoes its host, and no flow")
	case handler == host || handler.outer.In != nil || handler.outer.Out != nil:
		c.fault(handler.element, "a compensation handler can have no flows")
	case handler.node.Foreach != nil:
		c.fault(handler.element, "a compensation handler cannot be multi-instance; it runs once for each instance that it undoes")
	case host.node.Compensate != nil:
		c.fault(boundary.element, "%q already has a compensation handler", host.node.ID)
	default:
		host.node.Compensate = handler.outer
		handler.outer.Undoes = host.node
	}
}

// aimCompensations finds the activities that throw events name, once the whole process is known.
func (c *compiler) aimCompensations() {
	for _, throw := range c.throws {
		reference := throw.event.attr("activityRef")
		in := throw.in
		if reference == "" {
			continue
		}
		if in.node != nil && in.node.OnEvent {
			in = in.outer
		}
		if target := in.find(reference); target != nil && target.isActivity() {
			throw.node.Target = target.outer
		} else {
			c.fault(throw.event, "its activityRef %.220q is no activity of the same process or sub-process", reference)
		}
	}
}

// aimAtInstances finds the multi-instance sub-process that a terminate event ends.
func (c *compiler) aimAtInstances(sh *shape) {
	for around := sh.node.Parent; around != nil; around = around.Parent {
		if around.Foreach != nil {
			sh.node.Target = around
			return
		}
	}
	c.fault(sh.event, "terminateMultiInstance needs a multi-instance sub-process around the event")
}

// connectLinks joins each link that is thrown to the one of its name that is caught.
func (c *compiler) connectLinks(s *scope) {
	name := func(sh *shape) string { return cmp.Or(sh.event.attr("name"), sh.attr("name")) }
	caught := map[string]*shape{}
	for _, sh := range s.shapes {
		if kindOf(sh.event) == "link" && sh.name == "intermediateCatchEvent" {
			if caught[name(sh)] != nil {
				c.fault(sh.element, "another event catches the link %.220q", name(sh))
			}
			caught[name(sh)] = sh
			sh.node.Type = "link"
		}
	}
	for _, sh := range s.shapes {
		if kindOf(sh.event) != "link" || sh.name != "intermediateThrowEvent" {
			continue
		}
		if target := caught[name(sh)]; target != nil {
			plan.Connect(sh.node, target.node)
		} else {
			c.fault(sh.element, "no event of the same process or sub-process catches the link %.220q", name(sh))
		}
	}
}
