package bpmn

import (
	"slices"
	"strings"
)

// What the compiler has not read is refused if it would have changed a run. The rest is a modeller's notes and drawing.
var (
	actingAttributes = strings.Fields(`class delegateExpression expression type topic skipExpression triggerable collection
		initiator businessCalendarName signalExpression messageExpression terminateMultiInstance variableMappingClass
		variableMappingDelegateExpression caseRef decisionRef idVariableName taskIdVariableName taskCompleterVariableName
		useLocalScopeForResultVariable useLocalScopeForOutParameters errorVariableLocalScope resource`)
	actingExtensions = strings.Fields(`in out inputOutput connector mapException script collection variableAggregation eventType
		errorEventDefinition httpRequestHandler httpResponseHandler externalWorkerInParameter externalWorkerOutParameter`)
	actingElements = strings.Fields(`transformation assignment loopDataOutputRef complexBehaviorDefinition
		resourceParameterBinding callChoreography choreographyTask subChoreography implicitThrowEvent`)
)

// ignore keeps the parts of an element that has been refused from being refused too.
func (e *element) ignore() {
	e.children = nil
	for _, a := range e.attributes {
		a.used = true
	}
}

func (c *compiler) refuseUnused(e *element) {
	for _, a := range e.attributes {
		if a.space == engine && !a.used && a.value != "" && !isFalse(a.value) && slices.Contains(actingAttributes, a.name) {
			c.fault(e, "the attribute %s is not supported here", a.name)
		}
	}
	for _, child := range e.children {
		if reason := child.objection(); reason != "" {
			c.fault(child, "<%s> %s", child.name, reason)
		} else if child.space <= engine {
			c.refuseUnused(child)
		}
	}
}

func (e *element) objection() string {
	name := strings.ToLower(e.name)
	extends := e.parent.name == "extensionElements"
	hasContent := e.text != "" || e.children != nil
	switch {
	case e.used || isFlowNode(e):
	case e.space == zeebe:
		return "belongs to Camunda 8, whose extensions are not supported"
	case strings.Contains(name, "listener") && (extends || e.space == engine):
		return "is not supported; do its work in a service task, or subscribe to the run's lifecycle events"
	case extends && strings.HasSuffix(name, "-script"):
		return "cannot be run; do its work in a service task"
	case e.space == engine && slices.Contains(actingExtensions, e.name),
		e.space == standard && slices.Contains(actingElements, e.name) && (hasContent || isContainer(e.parent)),
		e.space == standard && isContainer(e.parent) && strings.HasSuffix(e.name, "Task"):
		return "is not supported here"
	}
	return ""
}
