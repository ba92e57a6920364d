package plan

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// Version is that of the plans that this release writes. It reads those of every earlier one.
const Version = 1

const (
	// maxBytes limits a plan's JSON. It is several times what the largest file comes to.
	maxBytes = 1 << 30
	// maxNesting limits scopes within scopes.
	maxNesting = 1000
)

// A document is a plan as it is stored: JSON, in gzip.
type document struct {
	Version int         `json:"version"`
	Flow    *Flow       `json:"flow"`
	Nodes   []*nodeBody `json:"nodes"`
}

// A nodeBody is a node where it is written out, and not referred to.
type nodeBody Node

// MarshalJSON writes a reference to the node.
func (n *Node) MarshalJSON() ([]byte, error) { return strconv.AppendInt(nil, int64(n.Number), 10), nil }

// UnmarshalJSON reads a reference, which Decode then resolves.
func (n *Node) UnmarshalJSON(data []byte) (err error) {
	n.Number, err = strconv.Atoi(string(data))
	return err
}

// Encode returns the flow's stored form.
func (f *Flow) Encode() ([]byte, error) {
	stored := document{Version: Version, Flow: f}
	for _, node := range f.Nodes {
		stored.Nodes = append(stored.Nodes, (*nodeBody)(node))
	}
	var data bytes.Buffer
	packed, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed) // the level is valid
	encoder := json.NewEncoder(packed)
	encoder.SetEscapeHTML(false)
	if err := errors.Join(encoder.Encode(stored), packed.Close()); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// Equal reports whether two flows have the same stored form, wherever in their files the nodes stand.
func (f *Flow) Equal(other *Flow) bool {
	a, errA := f.withoutLines().Encode()
	b, errB := other.withoutLines().Encode()
	return errA == nil && errB == nil && bytes.Equal(a, b)
}

// withoutLines returns a copy that is fit only to be encoded.
func (f *Flow) withoutLines() *Flow {
	copied := *f
	copied.Nodes = make([]*Node, len(f.Nodes))
	for i, node := range f.Nodes {
		copied.Nodes[i] = new(*node)
		copied.Nodes[i].Line = 0
	}
	return &copied
}

// Decode reads what Encode wrote, and links it. It refuses a plan with anything that this release does not know.
func Decode(data []byte) (*Flow, error) {
	packed, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the plan cannot be read: %w", err)
	}
	decoder := json.NewDecoder(io.LimitReader(packed, maxBytes))
	decoder.DisallowUnknownFields()
	var stored document
	err = decoder.Decode(&stored)
	if stored.Version > Version {
		return nil, fmt.Errorf("the plan has version %d, and this release reads up to %d; upgrade Braid", stored.Version, Version)
	}
	if err == nil {
		err = stored.resolve()
	}
	if err != nil {
		return nil, fmt.Errorf("the plan cannot be read: %w", err)
	}
	stored.Flow.Link()
	return stored.Flow, nil
}

// resolve puts the nodes into the flow, and in place of the references to them.
func (d *document) resolve() error {
	flow := d.Flow
	if flow == nil || slices.Contains(flow.Triggers, nil) {
		return errors.New("a part of it is null")
	}
	if flow.Edition != FirstEdition && flow.Edition != SecondEdition {
		return fmt.Errorf("this release does not know its edition, %d; upgrade Braid", flow.Edition)
	}
	for number, node := range d.Nodes {
		if node == nil || node.Number != number || !(*Node)(node).isWhole() {
			return fmt.Errorf("node %d is not whole", number)
		}
		flow.Add((*Node)(node))
	}
	for _, reference := range flow.references() {
		if *reference == nil {
			continue
		}
		number := (*reference).Number
		if number < 0 || number >= len(flow.Nodes) {
			return fmt.Errorf("it has no node %d", number)
		}
		*reference = flow.Nodes[number]
	}
	return errors.Join(flow.resolveEdges(), flow.checkNesting())
}

func (n *Node) isWhole() bool {
	leadsNowhere := func(edge *Edge) bool { return edge == nil || edge.To == nil }
	return !slices.ContainsFunc(n.Out, leadsNowhere) &&
		!slices.Contains(n.Boundaries, nil) &&
		(n.Repeat == nil || n.Repeat.From != nil)
}

// references lists every stored field that points to a node.
func (f *Flow) references() (all []**Node) {
	each := func(nodes []*Node) {
		for i := range nodes {
			all = append(all, &nodes[i])
		}
	}
	each(f.Starts)
	for _, trigger := range f.Triggers {
		all = append(all, &trigger.Start)
	}
	for _, node := range f.Nodes {
		all = append(all, &node.Compensate, &node.Undoes, &node.Parent, &node.Host, &node.Target)
		each(node.Starts)
		each(node.Boundaries)
		for _, edge := range node.Out {
			all = append(all, &edge.To, &edge.Guard)
		}
		if node.Repeat != nil {
			all = append(all, &node.Repeat.From)
		}
	}
	return all
}

func (f *Flow) resolveEdges() error {
	for _, node := range f.Nodes {
		for _, edge := range node.Out {
			edge.From = node
			edge.To.In = append(edge.To.In, edge)
		}
	}
	for _, node := range f.Nodes {
		slices.SortFunc(node.In, func(a, b *Edge) int { return a.Position - b.Position })
		for position, edge := range node.In {
			if edge.Position != position {
				return fmt.Errorf("the edges into %q are not numbered in order", node.ID)
			}
		}
	}
	return nil
}

func (f *Flow) checkNesting() error {
	for _, node := range f.Nodes {
		depth := 0
		for scope := node.Parent; scope != nil; scope = scope.Parent {
			depth++
			if depth > maxNesting {
				return fmt.Errorf("the scopes around %q are nested too deep", node.ID)
			}
		}
	}
	return nil
}
