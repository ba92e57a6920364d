// Package bpmn compiles BPMN 2.0 files, with the extensions of Flowable, Activiti and Camunda 7, to flows.
package bpmn

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler/defaults"
	"github.com/braidflow/braid/internal/names"
)

// Limits of a file.
const (
	maxProcesses = 100
	maxFaults    = 1000
	// maxJoinTable bounds a process's nodes times the flows into its inclusive joins.
	maxJoinTable = 2_000_000
)

// A file is what the processes of one document share.
type file struct {
	edition plan.Edition
	// declared holds the messages, signals, errors and the like, by id.
	declared map[string]*declaration
	// associated holds, by id, the ids at the other ends of an element's associations.
	associated map[string][]string
	faults     definitions.Faults
	// joinTable counts against maxJoinTable.
	joinTable int
}

type declaration struct {
	*element
	digest []byte
}

// A compiler makes the flow of one process.
type compiler struct {
	*file
	flow   *plan.Flow
	digest hash.Hash
	// throws are the events that compensate.
	throws []*shape
}

// Parse compiles each process of a decoded file that has anything in it, the executable ones first.
// Its error is a definitions.Faults.
func Parse(edition plan.Edition, text string) ([]*plan.Flow, error) {
	root, err := readXML(text)
	if err != nil {
		return nil, err
	}
	f := &file{edition: edition, declared: map[string]*declaration{}, associated: map[string][]string{}}
	f.readAssociations(root)
	for _, e := range root.children {
		digest := sha256.New()
		e.describe(digest)
		f.declared[e.attr("id")] = &declaration{e, digest.Sum(nil)}
	}
	isEmpty := func(process *element) bool { return !slices.ContainsFunc(process.children, isFlowNode) }
	processes := slices.DeleteFunc(root.all("process"), isEmpty)
	switch {
	case root.name != "definitions":
		f.fault(root, "this is not a BPMN 2.0 file, which begins with <definitions>")
	case len(processes) == 0:
		f.fault(root, "the file has no process with anything in it")
	case len(processes) > maxProcesses:
		f.fault(root, "a file has at most %d processes, not %d", maxProcesses, len(processes))
		processes = nil
	}
	// A pool that is marked as not executable, beside one that is, may be only a drawing of a partner's work.
	executable := slices.DeleteFunc(slices.Clone(processes), isDrawing)
	drawings := slices.DeleteFunc(processes, func(process *element) bool { return !isDrawing(process) })
	var flows []*plan.Flow
	for _, process := range slices.Concat(executable, drawings) {
		before := f.faults
		flow := f.compile(process)
		if len(f.faults) > len(before) && isDrawing(process) && len(executable) > 0 {
			f.faults = before
			continue
		}
		if slices.ContainsFunc(flows, func(other *plan.Flow) bool { return other.ID == flow.ID }) {
			f.fault(process, "another process has this id")
		}
		flows = append(flows, flow)
	}
	if err := f.faults.Err(); err != nil {
		return nil, err
	}
	return flows, nil
}

func isDrawing(process *element) bool { return isFalse(process.attr("isExecutable")) }

func (f *file) compile(process *element) *plan.Flow {
	flow := &plan.Flow{
		ID:          process.attr("id"),
		Name:        process.attr("name"),
		Description: documentation(process),
		Form:        plan.BPMN,
		Edition:     f.edition,
		Variables:   true,
	}
	c := &compiler{file: f, flow: flow, digest: sha256.New()}
	c.check(process, names.CheckID(flow.ID))
	process.describe(c.digest)
	flow.Starts = c.readScope(process, &scope{})
	c.readDefaults(process)
	c.refuseUnused(process)
	flow.Digest = hex.EncodeToString(c.digest.Sum(nil))

	for _, node := range flow.Nodes {
		if node.Join == plan.JoinInclusive {
			f.joinTable += len(node.In) * len(flow.Nodes)
		}
	}
	switch {
	case len(flow.Nodes) > definitions.MaxNodes:
		c.fault(process, "a flow has at most %d nodes, not %d", definitions.MaxNodes, len(flow.Nodes))
	case f.joinTable > maxJoinTable:
		c.fault(process, "its nodes times the flows into its inclusive joins may come to %d; move a part into another file",
			maxJoinTable)
	case f.faults == nil:
		defaults.Fill(flow)
		flow.Link()
	}
	return flow
}

// lookUp finds what a file declares outside its processes, and makes it part of the flow's digest.
func (c *compiler) lookUp(reference string, kinds ...string) *element {
	found := cmp.Or(c.declared[reference], c.declared[localID(reference)])
	if reference == "" || found == nil || !slices.Contains(kinds, found.name) {
		return nil
	}
	c.digest.Write(found.digest)
	return found.element
}

func documentation(e *element) string { return e.child("documentation").content() }

// fault reports at an element, in the name of the node, flow or process that it is part of.
func (f *file) fault(at *element, format string, args ...any) {
	if len(f.faults) >= maxFaults {
		return
	}
	fault := definitions.Fault{Line: at.line, Column: at.column, Message: fmt.Sprintf(format, args...)}
	for e := at; e != nil; e = e.parent {
		if isFlowNode(e) || e.name == "sequenceFlow" || e.name == "process" {
			fault.Node = e.attr("id")
			fault.Message = fmt.Sprintf("%s %.220q: %s", e.name, e.attr("id"), fault.Message)
			break
		}
	}
	f.faults = append(f.faults, fault)
}

func (f *file) check(at *element, err error) {
	if err != nil {
		f.fault(at, "%v", err)
	}
}
