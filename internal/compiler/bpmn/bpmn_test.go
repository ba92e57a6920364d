package bpmn_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/compiler/bpmn"
)

const opening = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:f="http://flowable.org/bpmn" xmlns:x="urn:modeller">`

// process puts its content on line 2.
func process(content string) string {
	return opening + "<process id='p'><startEvent id='s'/>\n" + content + "</process></definitions>"
}

func extended(kind, attributes, extension string) string {
	return "<" + kind + " id='x' " + attributes + "><extensionElements>" + extension + "</extensionElements></" + kind + ">"
}

func timerEvent(kind, setting string) string {
	return "<" + kind + " id='x'><timerEventDefinition>" + setting + "</timerEventDefinition></" + kind + ">"
}

func httpTask(url, more string) string {
	return extended("serviceTask", "f:type='http'", "<f:field name='requestUrl' stringValue='"+url+"'/>"+more)
}

var refused = map[string]string{
	"<scriptTask id='x' scriptFormat='groovy'><script>1</script></scriptTask>": `a script in "groovy"`,
	"<complexGateway id='x'/>":                                                                "not supported",
	"<transaction id='x'/>":                                                                   "not supported",
	"<businessRuleTask id='x'/>":                                                              "decisions and rules",
	"<serviceTask id='x' f:type='shell'/>":                                                    `type "shell"`,
	"<serviceTask id='x' implementation='urn:esb'/>":                                          "implementation",
	"<serviceTask id='x' f:type='external-worker'/>":                                          "cannot be a topic",
	"<serviceTask id='x' f:class='a' f:triggerable='true'/>":                                  "triggerable",
	"<serviceTask id='x' f:delegateExpression='${a.b()}'/>":                                   "func's name",
	"<task id='x' f:class='a'/>":                                                              "class",
	"<subProcess id='x' f:skipExpression='${a}'/>":                                            "skipExpression",
	"<endEvent id='x'><terminateEventDefinition f:terminateMultiInstance='true'/></endEvent>": "needs a multi-instance",
	"<userTask id='x' f:assignee='${ldap.find(a)}'/>":                                         "find()",
	"<userTask id='x' f:dueDate='soon'/>":                                                     "neither",
	"<callActivity id='x'/>":                                                                  "names no process",
	"<task id='x'/><task id='x'/>":                                                            "has this id",
	"<sequenceFlow id='x' sourceRef='s' targetRef='gone'/>":                                   `"gone" is no element`,
	"<eventBasedGateway id='x'/>":                                                             "leads to no event",
	"<endEvent id='x'><escalationEventDefinition/></endEvent>":                                "escalation",
	"<subProcess id='x' triggeredByEvent='true'/>":                                            "needs a start event",
	"<task id='x'><multiInstanceLoopCharacteristics/></task>":                                 "needs a loopCardinality",
	"<boundaryEvent id='x' attachedToRef='s'><errorEventDefinition/></boundaryEvent>":         "no activity",
	"<endEvent id='x'><compensateEventDefinition activityRef='s'/></endEvent>":                "no activity",
	"<intermediateThrowEvent id='x'><linkEventDefinition name='l'/></intermediateThrowEvent>": "catches the link",

	"<userTask id='x' f:assignee='${authenticatedUserId}'/>":                                                                     "initiator",
	"<task id='t'/><sequenceFlow id='x' sourceRef='s' targetRef='t'><conditionExpression f:resource='a.groovy'/></sequenceFlow>": "resource",

	extended("userTask", "", "<f:taskListener event='create' class='a'/>"):                "taskListener",
	extended("endEvent", "", "<f:executionListener class='a'/>"):                          "executionListener",
	extended("task", "", "<x:onEntry-script/>"):                                           "onEntry-script",
	extended("serviceTask", "f:class='a'", "<f:mapException errorCode='e'/>"):             "mapException",
	extended("callActivity", "calledElement='c'", "<f:in variables='all' local='true'/>"): "cannot be local",
	extended("serviceTask", "", "<f:connector/>"):                                         "connector",
	extended("callActivity", "calledElement='c'", "<f:in source='a'/>"):                   "target",
	timerEvent("intermediateCatchEvent", "<timeDuration>5 minutes</timeDuration>"):        "neither a duration",
	timerEvent("intermediateCatchEvent", "<timeCycle>R/PT0S</timeCycle>"):                 "no period",
	timerEvent("startEvent", "<timeCycle>${often}</timeCycle>"):                           "no variables yet",
	httpTask("/claims", ""):                    "not a URL",
	httpTask("https://example.com${path}", ""): "could change the host",
	httpTask("https://a.example", "<f:field name='disallowRedirects' stringValue='true'/>"): "disallowRedirects",
}

func faultsOf(t *testing.T, text string) definitions.Faults {
	_, err := bpmn.Parse(plan.LatestEdition, text)
	faults, ok := errors.AsType[definitions.Faults](err)
	require.True(t, ok, text)
	return faults
}

func TestWhatCannotRunIsRefusedByIDAndLine(t *testing.T) {
	for content, want := range refused {
		faults := faultsOf(t, process(content))
		require.Len(t, faults, 1, content)
		assert.Contains(t, faults[0].Message, want)
		assert.Contains(t, faults[0].Message, `"x"`)
		assert.Equal(t, []any{"x", 2}, []any{faults[0].Node, faults[0].Line}, content)
	}
}

func TestEveryFaultIsReported(t *testing.T) {
	faults := faultsOf(t, process("<complexGateway id='a'/>\n  <businessRuleTask id='b'/>\n"+
		"<sequenceFlow id='c' sourceRef='a' targetRef='b'>\n<conditionExpression>${1 +}</conditionExpression></sequenceFlow>"))
	var places [][3]any
	for _, fault := range faults {
		places = append(places, [3]any{fault.Node, fault.Line, fault.Column})
	}
	require.Equal(t, [][3]any{{"a", 2, 1}, {"b", 3, 3}, {"c", 5, 1}}, places)
}

func TestBadDocuments(t *testing.T) {
	for text, want := range map[string]string{
		"<html/>":                      "not a BPMN 2.0 file",
		opening + "</definitions>":     "no process",
		process("<task>"):              "XML cannot be read",
		process("") + "<more/>":        "more than one root",
		strings.Repeat("<a>", 100_000): "nested more than",
		`<!DOCTYPE d [<!ENTITY e "x">]>` + process("<task id='&e;'/>"):                                       "entity",
		process("<startEvent id='s2'/>"):                                                                     "which to use",
		strings.Replace(process(""), "'p'", "'a b'", 1):                                                      "is not an id",
		process("</process><process id='p'><task id='t'/>"):                                                  "another process",
		process("<extensionElements><f:eventListener class='a'/></extensionElements>"):                       "eventListener",
		process("<task id='a'/><sequenceFlow sourceRef='a' targetRef='s'/>"):                                 "no flow can lead",
		process("<subProcess id='a'><task id='b'/></subProcess><sequenceFlow sourceRef='s' targetRef='b'/>"): "same process or sub-process",
	} {
		assert.ErrorContains(t, faultsOf(t, text), want)
	}
}

func TestEachProcessHasItsOwnDigest(t *testing.T) {
	const file = opening + `<message id="m" name="paid"/><process id="empty"/>
		<process id="a"><receiveTask id="r" messageRef="m"/></process><process id="b"><task id="t" name="Ship"/></process></definitions>`
	changed := func(replacements ...string) []bool {
		before, err := bpmn.Parse(plan.LatestEdition, file)
		require.NoError(t, err)
		after, err := bpmn.Parse(plan.LatestEdition, strings.NewReplacer(replacements...).Replace(file))
		require.NoError(t, err)
		require.Len(t, after, 2)
		return []bool{before[0].Digest != after[0].Digest, before[1].Digest != after[1].Digest}
	}
	require.Equal(t, []bool{true, false}, changed("paid", "refunded"))
	require.Equal(t, []bool{false, true}, changed("Ship", "Pack"))
	require.Equal(t, []bool{false, false}, changed("><", ">\n<!-- note --><", `id="t" name="Ship"`, `name='Ship' x:colour='red' id='t'`))
	require.Equal(t, []bool{false, false}, changed("</", "</b:", "<", "<b:", "xmlns=", "xmlns:b="))
}

// Stored runs refer to nodes by number, so this order can never change.
func TestNodeNumbering(t *testing.T) {
	flows, err := bpmn.Parse(plan.LatestEdition, process(`<subProcess id='sub'><standardLoopCharacteristics loopMaximum='2'/><task id='inner'/></subProcess>
		<boundaryEvent id='c' attachedToRef='sub'><compensateEventDefinition/></boundaryEvent><association sourceRef='c' targetRef='undo'/><task id='undo'/>
		<subProcess id='h' triggeredByEvent='true'><startEvent id='e'><errorEventDefinition/></startEvent></subProcess><endEvent/>`))
	require.NoError(t, err)
	var ids []string
	for _, node := range flows[0].Nodes {
		ids = append(ids, node.ID)
	}
	require.Equal(t, strings.Fields("s sub sub:loop sub:count sub:test sub:done inner undo h e e:begin endEvent:11"), ids)
}

func TestStartTimers(t *testing.T) {
	since := time.Date(2027, 3, 10, 12, 0, 0, 0, time.UTC) // a Wednesday
	for setting, want := range map[string]string{
		"<timeDuration>PT1H</timeDuration>":                             "10T13",
		"<timeDate>2027-03-11T09:00:00+01:00</timeDate>":                "11T08",
		"<timeDate>2020-01-01T00:00:00</timeDate>":                      "10T12",
		"<timeCycle>R2/P1D</timeCycle>":                                 "11T12 12T12",
		"<timeCycle>R/2027-03-12T00:00:00Z/PT6H</timeCycle>":            "12T00 12T06 12T12",
		"<timeCycle>R9/PT1H/2027-03-10T14:30:00Z</timeCycle>":           "10T13 10T14",
		"<timeCycle f:endDate='2027-03-10T13:30:00'>R/PT1H</timeCycle>": "10T13",
		"<timeCycle>0 0 9 ? * 2,6 *</timeCycle>":                        "12T09 15T09 19T09",
		"<timeDate>2027-03-11T09:00</timeDate>":                         "11T09",
		"<timeDate>2027-03-11T09:00:00.000+0100</timeDate>":             "11T08",
		"<timeDate>2027-03-11T09:00+01:00[Europe/Paris]</timeDate>":     "11T08",
		"<timeCycle>R-1/2027-03-12T00:00-05/P1D</timeCycle>":            "12T05 13T05 14T05",
		"<timeCycle>0 0 0/8 * * ?</timeCycle>":                          "10T16 11T00 11T08",
	} {
		assert.Equal(t, want, firings(t, setting, since, "02T15"), setting)
	}
}

// firings lists the first three times of a start timer.
func firings(t *testing.T, setting string, since time.Time, layout string) string {
	flows, err := bpmn.Parse(plan.LatestEdition, process(timerEvent("startEvent", setting)))
	require.NoError(t, err, setting)
	schedule, err := calendar.Reader(plan.LatestEdition).Schedule(flows[0].Triggers[0].Schedule)
	require.NoError(t, err, setting)
	var fired []string
	for at := schedule.Next(since, since); !at.IsZero() && len(fired) < 3; at = schedule.Next(since, at) {
		fired = append(fired, at.UTC().Format(layout))
	}
	return strings.Join(fired, " ")
}

func TestMonthsAndYearsFollowTheCalendar(t *testing.T) {
	since := time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC)
	for setting, want := range map[string]string{
		"<timeDuration>P1M</timeDuration>":             "2027-02-28T12",
		"<timeDuration>P1Y1M1DT1H</timeDuration>":      "2028-03-01T13",
		"<timeCycle>0 0 9 L * ?</timeCycle>":           "2027-02-28T09 2027-03-31T09 2027-04-30T09",
		"<timeCycle>0 0 9 ? * 6#3</timeCycle>":         "2027-02-19T09 2027-03-19T09 2027-04-16T09",
		"<timeCycle>0 0 9 ? * 6L</timeCycle>":          "2027-02-26T09 2027-03-26T09 2027-04-30T09",
		"<timeCycle>0 0 9 1 1 ? 2029,2040</timeCycle>": "2029-01-01T09 2040-01-01T09",
		"<timeCycle>R3/P1M</timeCycle>":                "2027-02-28T12 2027-03-31T12 2027-04-30T12",
		"<timeCycle>R3/2026-06-01/P1Y</timeCycle>":     "2027-06-01T00 2028-06-01T00",
	} {
		assert.Equal(t, want, firings(t, setting, since, "2006-01-02T15"), setting)
	}
}

func TestAPoolThatIsOnlyDrawnDoesNotHoldUpTheExecutableOne(t *testing.T) {
	const file = opening + `<process id="drawn" isExecutable="false"><complexGateway id="g"/></process>
		<process id="plain" isExecutable="false"><task id="a"/></process><process id="main" isExecutable="true"><task id="b"/></process></definitions>`
	flows, err := bpmn.Parse(plan.LatestEdition, file)
	require.NoError(t, err)
	require.Len(t, flows, 2)
	require.Equal(t, []string{"main", "plain"}, []string{flows[0].ID, flows[1].ID})
	require.ErrorContains(t, faultsOf(t, strings.ReplaceAll(file, "true", "false")), `complexGateway "g"`)
}

func TestRetryCycle(t *testing.T) {
	flows, err := bpmn.Parse(plan.LatestEdition, process(extended("serviceTask", "f:class='a' f:async='true'", "<f:failedJobRetryTimeCycle>R5/PT7M</f:failedJobRetryTimeCycle>")))
	require.NoError(t, err)
	require.Equal(t, plan.Retry{Attempts: 5, Delay: 7 * time.Minute, MaxDelay: 7 * time.Minute, Backoff: 1}, flows[0].Node("x").Retry)
}

func FuzzParse(f *testing.F) {
	for content := range refused {
		f.Add(process(content))
	}
	if os.Getenv("BRAID_CORPUS") != "" {
		for _, source := range corpus(f, "flowable") {
			f.Add(string(source))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		flows, err := bpmn.Parse(plan.LatestEdition, text)
		require.Equal(t, err == nil, len(flows) > 0)
		for _, flow := range flows {
			require.NotEmpty(t, flow.Starts)
		}
	})
}
