package flowtest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler"
	"github.com/braidflow/braid/internal/compiler/yamlflow"
	"github.com/braidflow/braid/internal/names"
)

// A Report is the outcome of a test file.
type Report struct {
	Cases []Case `json:"cases"`
}

// A Case passed if it has no failures. Each begins with its line in the file.
type Case struct {
	Name     string   `json:"name"`
	Failures []string `json:"failures"`
}

// Passed reports whether every case did.
func (r *Report) Passed() bool {
	return !slices.ContainsFunc(r.Cases, func(c Case) bool { return len(c.Failures) > 0 })
}

// RunFile runs the cases of FLOW.test.yaml, each on a new Engine. A fault in the file,
// or in a flow that it names, is an error of the type definitions.Faults.
func RunFile(path string) (*Report, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := compiler.Text(source)
	if err != nil {
		return nil, err
	}
	companion, err := yamlflow.ReadCompanion(text)
	if err != nil {
		return nil, err
	}
	f := &file{Companion: companion, path: path}
	cases := f.read()
	if err := f.Err(); err != nil {
		return nil, err
	}
	report := &Report{}
	for _, c := range cases {
		report.Cases = append(report.Cases, Case{c.name, f.run(c)})
	}
	return report, nil
}

// A file is a test file with the flows that it names. The first is the one under test.
type file struct {
	*yamlflow.Companion
	path    string
	sources [][]byte
	flows   []*plan.Flow
}

func (f *file) read() (cases []*testCase) {
	keys := f.Section(f.Root, "a test file", "flow", "children", "mocks", "cases")
	if keys["flow"] != nil {
		f.loadFlows(keys["flow"], f.Text(keys["flow"]))
	} else if name := f.sibling(); name != "" {
		f.loadFlows(f.Root, name)
	} else {
		f.Fault(f.Root, `no flow file has this file's name without ".test"; name one with "flow"`)
	}
	if f.flows == nil {
		return nil
	}
	for _, child := range f.Elements(keys["children"]) {
		f.loadFlows(child, f.Text(child))
	}
	shared := f.readMocks(keys["mocks"])
	for i, node := range f.Elements(keys["cases"]) {
		cases = append(cases, f.readCase(node, i+1, shared))
	}
	if cases == nil {
		f.Fault(f.Root, `a test file needs a list of "cases"`)
	}
	return cases
}

func (f *file) sibling() string {
	stem := strings.TrimSuffix(strings.TrimSuffix(f.path, filepath.Ext(f.path)), ".test")
	for _, extension := range []string{".yaml", ".yml", ".json", ".bpmn", ".bpmn20.xml"} {
		if _, err := os.Stat(stem + extension); err == nil && stem+extension != f.path {
			return filepath.Base(stem + extension)
		}
	}
	return ""
}

func (f *file) loadFlows(at *yaml.Node, name string) {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(filepath.Dir(f.path), name)
	}
	source, err := os.ReadFile(path)
	var flows []*plan.Flow
	if err == nil {
		flows, err = load.Flows(source)
	}
	if faults, ok := errors.AsType[definitions.Faults](err); ok {
		for _, fault := range faults {
			f.Fault(at, "%s:%d:%d: %s", name, fault.Line, fault.Column, fault.Message)
		}
	} else if err != nil {
		f.Fault(at, "%v", err)
	} else {
		f.sources = append(f.sources, source)
		f.flows = append(f.flows, flows...)
	}
}

// node finds "NODE" or "FLOW/NODE" among some flows.
func (f *file) node(at *yaml.Node, flows []*plan.Flow) *plan.Node {
	var ids []string
	for _, flow := range flows {
		if node := cmp.Or(flow.Node(at.Value), flow.Node(strings.TrimPrefix(at.Value, flow.ID+"/"))); node != nil {
			return node
		}
		for _, node := range flow.Nodes {
			ids = append(ids, node.ID)
		}
	}
	f.Fault(at, "there is no node %q%s", at.Value, names.Suggest(at.Value, ids))
	return nil
}

// run plays a case. It stops at the first step that fails, since the rest would only echo it.
func (f *file) run(c *testCase) []string {
	p := &play{Engine: New(Config{Now: c.now}), flow: f.flows[0]}
	for _, source := range f.sources {
		must(p.Deploy(source)) // it was compiled when it was read
	}
	for node, mocks := range c.mocks {
		p.Mock(node, mocks...)
	}
	for _, s := range c.steps {
		switch err := s.act(p); {
		case p.unmocked() != nil:
			p.failures = nil
			p.failf(s.line, "%v", p.unmocked())
		case s.refused == nil && err != nil:
			p.failf(s.line, "%v", err)
		case s.refused == nil:
		case err == nil:
			p.failf(s.line, "the step was not refused")
		case !strings.Contains(err.Error(), *s.refused):
			p.failf(s.line, "the refusal is %q, and does not contain %q", err, *s.refused)
		}
		if p.failures != nil {
			break
		}
	}
	return p.failures
}

// A play is one case while it runs.
type play struct {
	*Engine
	flow     *plan.Flow
	failures []string
}

func (p *play) failf(line int, format string, args ...any) {
	p.failures = append(p.failures, fmt.Sprintf("line %d: ", line)+fmt.Sprintf(format, args...))
}

// runID returns the id of the flow's nth run, or with 0, of its latest.
func (p *play) runID(n int) (string, error) {
	runs := p.Runs(p.flow.ID)
	n = cmp.Or(n, max(len(runs), 1))
	if n <= len(runs) {
		return runs[n-1].ID, nil
	}
	for _, refusal := range p.Refusals() {
		return "", fmt.Errorf("run %d has not started; the event %s was refused: %s", n, refusal.Event, refusal.Reason)
	}
	return "", fmt.Errorf(`run %d has not started; give the case an "input", or an event that a trigger takes`, n)
}
