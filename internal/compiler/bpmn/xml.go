package bpmn

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/braidflow/braid/definitions"
)

const maxDepth = 100

// A space says whose element or attribute a name is.
type space uint8

const (
	// standard is BPMN's own.
	standard space = iota
	// engine is Flowable's, Activiti's or Camunda 7's, which share most of their names.
	engine
	// zeebe is Camunda 8's.
	zeebe
	// foreign is a modeller's.
	foreign
)

// An element is one XML element. Its methods take a nil one for an empty one.
type element struct {
	space        space
	name, text   string
	line, column int
	attributes   []*attribute
	parent       *element
	children     []*element
	// used is set once the compiler has acted on it.
	used bool
}

type attribute struct {
	space       space
	name, value string
	used        bool
}

func spaceOf(uri, model string) space {
	switch {
	case uri == model, uri == "", strings.HasSuffix(uri, "omg.org/spec/BPMN/20100524/MODEL"):
		return standard
	case strings.Contains(uri, "zeebe"):
		return zeebe
	case strings.Contains(uri, "modeler"):
		return foreign
	}
	for _, vendor := range []string{"flowable", "activiti", "camunda", "operaton"} {
		if strings.Contains(uri, vendor) {
			return engine
		}
	}
	return foreign
}

// readXML reads decoded text, without its diagrams. Entities that a file declares are never expanded.
func readXML(text string) (*element, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	document := &element{}
	open := document
	texts := [][]byte{nil}
	var model string
	for {
		line, column := decoder.InputPos()
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			if open == document {
				model = token.Name.Space
			}
			switch {
			case len(texts) > maxDepth:
				err = fmt.Errorf("elements are nested more than %d deep", maxDepth)
			case open == document && document.children != nil:
				err = errors.New("there is more than one root element")
			case token.Name.Local == "BPMNDiagram":
				err = decoder.Skip()
			default:
				open = open.add(token, model, line, column)
				texts = append(texts, nil)
			}
		case xml.CharData:
			texts[len(texts)-1] = append(texts[len(texts)-1], token...)
		case xml.EndElement:
			open.text = strings.TrimSpace(string(texts[len(texts)-1]))
			open = open.parent
			texts = texts[:len(texts)-1]
		}
		if errors.Is(err, io.EOF) && document.children != nil {
			return document.children[0], nil
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			line, column = decoder.InputPos()
			err = errors.New(syntax.Msg)
		}
		if err != nil {
			message := fmt.Sprintf("the XML cannot be read: %.200v", err)
			return nil, definitions.Faults{{Line: line, Column: max(column, 1), Message: message}}
		}
	}
}

func (e *element) add(start xml.StartElement, model string, line, column int) *element {
	child := &element{space: spaceOf(start.Name.Space, model), name: start.Name.Local, line: line, column: column, parent: e}
	for _, a := range start.Attr {
		if a.Name.Space != "xmlns" && a.Name.Local != "xmlns" {
			child.attributes = append(child.attributes, &attribute{
				space: spaceOf(a.Name.Space, model),
				name:  a.Name.Local,
				value: strings.TrimSpace(a.Value),
			})
		}
	}
	e.children = append(e.children, child)
	return child
}

func (e *element) attribute(s space, names ...string) string {
	var value string
	for _, a := range cmp.Or(e, &element{}).attributes {
		if a.space == s && slices.Contains(names, a.name) {
			value = cmp.Or(value, a.value)
			a.used = true
		}
	}
	return value
}

// attr returns the first of some attributes that has a value.
func (e *element) attr(names ...string) string { return e.attribute(standard, names...) }

// vendor is attr for an engine's attributes.
func (e *element) vendor(names ...string) string { return e.attribute(engine, names...) }

func isTrue(text string) bool  { return strings.EqualFold(text, "true") || text == "1" }
func isFalse(text string) bool { return strings.EqualFold(text, "false") || text == "0" }

// all returns the children with one of some names, in BPMN's space or an engine's.
func (e *element) all(names ...string) (found []*element) {
	for _, child := range cmp.Or(e, &element{}).children {
		if child.space <= engine && slices.Contains(names, child.name) {
			found = append(found, child)
			child.used = true
		}
	}
	return found
}

func (e *element) child(names ...string) *element { return cmp.Or(e.all(names...)...) }

func (e *element) content() string { return cmp.Or(e, &element{}).text }

func (e *element) extensions(names ...string) (found []*element) {
	for _, holder := range e.all("extensionElements") {
		found = append(found, holder.all(names...)...)
	}
	return found
}

func (e *element) extension(names ...string) *element { return cmp.Or(e.extensions(names...)...) }

// localID drops the prefix from a reference.
func localID(reference string) string { return reference[strings.LastIndex(reference, ":")+1:] }

// describe writes what an element means, whatever its prefixes, layout and order of attributes.
func (e *element) describe(w io.Writer) {
	var attributes []string
	for _, a := range e.attributes {
		if a.space != foreign {
			attributes = append(attributes, strconv.Itoa(int(a.space))+a.name+"="+a.value)
		}
	}
	slices.Sort(attributes)
	fmt.Fprintf(w, "(%d%s%q%q", e.space, e.name, attributes, e.text)
	for _, child := range e.children {
		if child.space != foreign {
			child.describe(w)
		}
	}
	fmt.Fprint(w, ")")
}
