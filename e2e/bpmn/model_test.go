package bpmn_test

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"strings"
)

var shorthand = map[string]string{
	"start": "startEvent", "end": "endEvent", "xor": "exclusiveGateway", "and": "parallelGateway", "or": "inclusiveGateway", "task": "task",
}

// document writes out a story's model.
func document(id, model string) string {
	var body strings.Builder
	declared := map[string]bool{}
	for _, match := range regexp.MustCompile(` id="([^"]+)"`).FindAllStringSubmatch(model, -1) {
		declared[match[1]] = true
	}
	for line := range strings.Lines(model) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '<' {
			body.WriteString(line + "\n")
			continue
		}
		path, condition, _ := strings.Cut(line, " if ")
		ids := strings.Split(path, " > ")
		for i, node := range ids {
			if !declared[node] {
				declared[node] = true
				fmt.Fprintf(&body, "<%s id=%q/>", cmp.Or(shorthand[strings.TrimRight(node, "0123456789")], "userTask"), node)
			}
			if i == 0 {
				continue
			}
			fmt.Fprintf(&body, `<sequenceFlow id="%s-%s" sourceRef="%[1]s" targetRef="%[2]s">`, ids[i-1], node)
			if i == 1 && condition != "" {
				fmt.Fprintf(&body, "<conditionExpression>${%s}</conditionExpression>", html.EscapeString(condition))
			}
			body.WriteString("</sequenceFlow>\n")
		}
	}
	return fmt.Sprintf(`<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:f="http://flowable.org/bpmn" xmlns:c="http://camunda.org/schema/1.0/bpmn">
		<message id="paid" name="Payment received"/><signal id="local" name="local" f:scope="processInstance"/>
		<error id="late" errorCode="LATE"/>
		<process id=%q>%s</process></definitions>`, id, body.String())
}

func timer(kind, text string) string {
	return fmt.Sprintf("<timerEventDefinition><time%s>%s</time%[1]s></timerEventDefinition>", kind, text)
}

var hour = timer("Duration", "PT1H")

const (
	paid       = `<messageEventDefinition messageRef="paid"/>`
	late       = `<errorEventDefinition errorRef="late"/>`
	anyError   = `<errorEventDefinition/>`
	compensate = `<compensateEventDefinition/>`
	terminate  = `<terminateEventDefinition/>`
)

func signal(name string) string { return `<signalEventDefinition signalRef="` + name + `"/>` }

func tag(kind, id, attributes, content string) string {
	return fmt.Sprintf("\n<%s id=%q %s>%s</%[1]s>\n", kind, id, attributes, content)
}

func boundary(id, host, event string) string {
	return tag("boundaryEvent", id, `attachedToRef="`+host+`"`, event)
}

// sideline is a boundary that does not interrupt.
func sideline(id, host, event string) string {
	return tag("boundaryEvent", id, `cancelActivity="false" attachedToRef="`+host+`"`, event)
}

func catch(id, event string) string { return tag("intermediateCatchEvent", id, "", event) }
func throw(id, event string) string { return tag("intermediateThrowEvent", id, "", event) }
func end(id, event string) string   { return tag("endEvent", id, "", event) }
func sub(id, content string) string { return tag("subProcess", id, "", "\n"+content+"\n") }
func call(id, content string) string {
	return tag("callActivity", id, `calledElement="SELF.called"`, content)
}

func assigned(id, assignee, content string) string {
	return tag("userTask", id, `f:assignee="`+assignee+`"`, content)
}

func onEvent(id, content string) string {
	return tag("subProcess", id, `triggeredByEvent="true"`, "\n"+content+"\n")
}

func service(id, name, content string) string {
	return tag("serviceTask", id, `f:delegateExpression="${`+name+`}"`, content)
}

func compute(id, variable, text string) string {
	return tag("serviceTask", id, `f:resultVariable="`+variable+`" f:expression="${`+text+`}"`, "")
}

func extensions(content string) string {
	return "<extensionElements>" + content + "</extensionElements>"
}

const inTurn = `isSequential="true"`

func each(element, collection, attributes, content string) string {
	return fmt.Sprintf("<multiInstanceLoopCharacteristics f:elementVariable=%q f:collection=%q %s>%s</multiInstanceLoopCharacteristics>\n", element, collection, attributes, content)
}

func undoneBy(host, handler string) string {
	return boundary(host+"-undo", host, compensate) + `<association sourceRef="` + host + `-undo" targetRef="` + handler + `"/>` + "\n"
}
