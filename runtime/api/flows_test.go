package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/wire"
)

const twoProcesses = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL">
  <process id="first">
    <startEvent id="begin"/><userTask id="check"/>
    <boundaryEvent id="late" attachedToRef="check"><timerEventDefinition><timeDuration>PT1H</timeDuration></timerEventDefinition></boundaryEvent>
    <sequenceFlow id="f" sourceRef="begin" targetRef="check"/>
  </process>
  <process id="second"><startEvent id="only"/></process>
</definitions>`

func TestDeployingAndSwitchingVersions(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{})
	s.get("/v1/flows").has(`{"flows":[]}`)
	s.with("Content-Type", "application/yaml").post("/v1/flows", jobFlow).is(201).has(`"flow":"job","version":1`)
	s.post("/v1/flows", "\ufeff"+jobFlow+"\r\n").is(200).has(`"version":1`)
	second := strings.Replace(jobFlow, "resize", "crop", 1)
	s.post("/v1/flows?base=0", second).refused(409, "1")
	s.post("/v1/flows?base=x", second).refused(422, "base")
	s.post("/v1/flows?base=1", second).is(201).has(`"version":2`)
	s.post("/v1/flows?trial=true", strings.Replace(jobFlow, "resize", "blur", 1)).is(201).has(`"version":3`)
	s.get("/v1/flows/job").has(`"version":2,"live":2`, "crop")
	s.get("/v1/flows/job?version=3").has(`"version":3,"live":2`, `"trial":true`, `"ref":"blur"`)
	s.post("/v1/flows/job/runs", `{"version": 3}`).is(201).has(`"version":3`)

	keyed := s.with("Idempotency-Key", "back")
	keyed.post("/v1/flows/job/rollback", "").is(200).has(`"version":1`)
	keyed.post("/v1/flows/job/rollback", "").is(200).has(`"version":1`)
	s.post("/v1/flows/job/rollback", "").refused(409, "no version before")
	s.post("/v1/flows/job/rollback", `{"version": 2}`).is(200).has(`"version":2`)
	s.post("/v1/flows/job/disable", "").is(200)
	s.get("/v1/flows").has(`"disabled":true`)
	s.post("/v1/flows/job/runs", "").refused(409, "disabled")
	s.post("/v1/flows/job/enable", "{}").is(200)
	s.post("/v1/flows/job/runs", "").is(201).has(`"version":2`)

	s.with("Content-Type", "application/xml").post("/v1/flows", twoProcesses).is(201).has(`{"flow":"first"`, `{"flow":"second"`)
	s.get("/v1/flows/first").has(`"form":"bpmn"`, `"host":"check"`, `{"from":"check","to":"late","kind":"boundary"}`)
	s.get("/v1/flows/absent").refused(404, "absent")
	s.get("/v1/flows/job?version=9").refused(404, "9")
}

func TestFaultsHavePositions(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{})
	const broken = "flow: broken\nnodes:\n  a: {type: set, needs: b}\n  c: {type: set, extra: 1}\n"
	faults := read[struct{ Errors definitions.Faults }](s.post("/v1/flows", broken).refused(422, "3:")).Errors
	require.Len(t, faults, 2)
	require.Equal(t, []int{4, 18}, []int{faults[1].Line, faults[1].Column})
	require.Equal(t, faults, read[struct{ Errors definitions.Faults }](s.post("/v1/validate", broken).is(200).has(`"valid":false`)).Errors)
	s.post("/v1/flows", "").refused(422, "1:1")
	require.NotContains(t, s.with("Content-Type", "application/x-www-form-urlencoded").post("/v1/flows", "").body, "curl")
	s.post("/v1/flows", strings.Repeat("#", definitions.MaxFileSize+1)).refused(413, "limit")
}

func TestFilesAsCurlSendsThem(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{})
	s.with("Content-Type", "application/x-www-form-urlencoded").post("/v1/flows", strings.ReplaceAll(doorMachine, "\n", "")).refused(422, "--data-binary")
	form := s.with("Content-Type", "multipart/form-data; boundary=cut")
	const part = "--cut\r\nContent-Disposition: form-data; name=file; filename=door.yaml\r\n\r\n" + doorMachine + "\r\n"
	form.post("/v1/flows", part+part+"--cut--\r\n").refused(400, "one part")
	form.post("/v1/flows", part+"--cut--\r\n").is(201)
	s.post("/v1/flows", doorMachine).is(200)
}

func TestValidatingGivesTheGraph(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{})
	answer := s.post("/v1/validate", `flow: drawn
inputs: {id: {type: integer, default: 9007199254740993}}
nodes:
  a: {type: func, ref: load, foreach: "${[1]}", compensate: {type: func, ref: undo}}
  b: {type: wait, needs: a, with: {signal: go}, repeat: {from: a, while: "false", max: 2}}
`).is(200)
	answer.has(`"valid":true,"errors":[]`, `"default":9007199254740993`, `"signals":["go"]`, `"undoes":"a"`,
		`{"id":"a","type":"func","ref":"load","line":4,"foreach":true}`, `{"from":"a","to":"b","kind":"flow"}`, `{"from":"b","to":"a","label":"repeat","kind":"repeat"}`)
	s.post("/v1/validate", doorMachine).has(`{"from":"shut","to":"open","label":"push","kind":"transition"}`)
	s.get("/v1/flows").has(`{"flows":[]}`)
}

func TestEditorsDoNotOverwriteEachOther(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{})
	const draft = "/v1/flows/new/draft"
	s.get(draft).refused(404, "draft")
	saved := read[wire.Draft](s.do(http.MethodPut, draft, `{"text": "flow: <new>"}`).is(200))
	s.do(http.MethodPut, draft, `{"text": "mine"}`).is(409)
	s.get(draft).has(`"text":"flow: <new>"`)
	s.do(http.MethodPut, draft, fmt.Sprintf(`{"text": "", "revision": %d}`, saved.Revision)).is(200)
	s.get(draft).is(404)
}
