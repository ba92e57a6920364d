package owner

import (
	"fmt"
	"strings"
)

// A drawing is one scope of a random BPMN process, made of nested blocks with one way in and one way out.
type drawing struct {
	*world
	count *int
	xml   strings.Builder
}

func (w *world) randomProcess() string {
	return `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:f="http://flowable.org/bpmn">` +
		`<message id="m" name="message"/><error id="oops" errorCode="oops"/>` +
		`<process id="process">` + w.drawScope(new(0), 2) + `</process></definitions>`
}

func (w *world) drawScope(count *int, depth int) string {
	d := &drawing{world: w, count: count}
	first, last := d.block(depth)
	d.connect(d.element("startEvent", "", ""), first, "")
	d.connect(last, d.element("endEvent", "", pick(w, []string{"", "", "", "<terminateEventDefinition/>"})), "")
	return d.xml.String()
}

func (d *drawing) element(tag, attributes, content string) string {
	*d.count++
	id := fmt.Sprint(tag, *d.count)
	fmt.Fprintf(&d.xml, `<%s id="%s" %s>%s</%s>`, tag, id, attributes, content, tag)
	return id
}

func (d *drawing) connect(from, to, condition string) {
	if condition != "" {
		condition = "<conditionExpression>${" + condition + "}</conditionExpression>"
	}
	d.element("sequenceFlow", fmt.Sprintf(`sourceRef="%s" targetRef="%s"`, from, to), condition)
}

const (
	timerEvent   = "<timerEventDefinition><timeDuration>PT0.1S</timeDuration></timerEventDefinition>"
	messageEvent = `<messageEventDefinition messageRef="m"/>`
	serviceTask  = `f:delegateExpression="${work}"`
)

func (d *drawing) block(depth int) (first, last string) {
	switch roll := d.random.IntN(8); {
	case depth == 0 || roll < 3:
		return d.activity(depth)
	case roll < 5:
		first, middle := d.block(depth - 1)
		next, last := d.block(depth - 1)
		d.connect(middle, next, "")
		return first, last
	case roll < 6:
		first, last = d.element("eventBasedGateway", "", ""), d.element("exclusiveGateway", "", "")
		for _, event := range []string{timerEvent, messageEvent} {
			catch := d.element("intermediateCatchEvent", "", event)
			d.connect(first, catch, "")
			d.connect(catch, last, "")
		}
		return first, last
	}
	gateway := pick(d.world, []string{"parallelGateway", "inclusiveGateway", "exclusiveGateway"})
	first, last = d.element(gateway, "", ""), d.element(gateway, "", "")
	for _, condition := range []string{pick(d.world, []string{"true", "false"}), "n != null"} {
		if gateway == "parallelGateway" {
			condition = ""
		}
		in, out := d.block(depth - 1)
		d.connect(first, in, condition)
		d.connect(out, last, "")
	}
	return first, last
}

func (d *drawing) activity(depth int) (first, last string) {
	var many string
	if d.chance(25) {
		many = fmt.Sprintf(`<multiInstanceLoopCharacteristics isSequential="%v"><loopCardinality>%d</loopCardinality>%s</multiInstanceLoopCharacteristics>`,
			d.chance(50), d.random.IntN(4), pick(d.world, []string{"", "<completionCondition>${nrOfCompletedInstances >= 1}</completionCondition>"}))
	}
	switch roll := d.random.IntN(4); {
	case roll == 0 && depth > 0:
		first = d.element("subProcess", "", many+d.drawScope(d.count, depth-1))
	case roll == 1:
		first = d.element("userTask", "", many)
	default:
		first = d.element("serviceTask", serviceTask, many)
	}
	last = d.element("exclusiveGateway", "", "")
	d.connect(first, last, "")
	attached := `attachedToRef="` + first + `"`
	switch d.random.IntN(8) {
	case 0, 1:
		d.connect(d.element("boundaryEvent", attached, pick(d.world, []string{timerEvent, messageEvent, `<errorEventDefinition errorRef="oops"/>`})), last, "")
	case 2:
		d.connect(d.element("boundaryEvent", attached+` cancelActivity="false"`, timerEvent), d.element("endEvent", "", ""), "")
	case 3:
		boundary, handler := d.element("boundaryEvent", attached, "<compensateEventDefinition/>"), d.element("serviceTask", serviceTask+` isForCompensation="true"`, "")
		d.element("association", fmt.Sprintf(`sourceRef="%s" targetRef="%s"`, boundary, handler), "")
		throw := d.element("intermediateThrowEvent", "", "<compensateEventDefinition/>")
		d.connect(last, throw, "")
		last = throw
	}
	return first, last
}
