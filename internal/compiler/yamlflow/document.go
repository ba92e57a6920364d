package yamlflow

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
)

const (
	// maxExpanded limits a document once its aliases are written out, in bytes.
	maxExpanded = 4 * definitions.MaxFileSize
	// maxSeparators limits the tree that the parser builds, at some 200 bytes a value, before anything can count it.
	maxSeparators = 1_000_000
)

// readDocument parses YAML or JSON into one tree that knows its positions.
func readDocument(text, needs string) (*yaml.Node, error) {
	if err := checkDensity(text); err != nil {
		return nil, err
	}
	if json.Valid([]byte(text)) {
		// YAML's parser refuses some JSON, such as escaped surrogate pairs.
		reader := &jsonReader{text: text, decoder: json.NewDecoder(strings.NewReader(text)), line: 1, column: 1}
		reader.decoder.UseNumber()
		return &yaml.Node{Content: []*yaml.Node{reader.value()}}, nil
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document yaml.Node
	for {
		var next yaml.Node
		err := decoder.Decode(&next)
		switch {
		case errors.Is(err, io.EOF) && document.Content == nil:
			return nil, definitions.Faults{{Line: 1, Column: 1, Message: "the file is empty; " + needs}}
		case errors.Is(err, io.EOF):
			return &document, nil
		case err != nil:
			return nil, syntaxFault(err, text)
		case len(next.Content) == 0 || isNull(next.Content[0]):
		case document.Content != nil:
			const message = "a second document begins here; put each flow in a file of its own"
			return nil, definitions.Faults{{Line: next.Line, Column: next.Column, Message: message}}
		default:
			document = next
		}
	}
}

// checkDensity counts the characters that can begin a value, wherever they stand.
func checkDensity(text string) error {
	separators := 0
	for i := range len(text) {
		spaced := i+1 == len(text) || text[i+1] <= ' '
		switch c := text[i]; {
		case c == ',', c == '[', c == '{', c == ':' && (spaced || i > 0 && text[i-1] == '"'), (c == '-' || c == '?') && spaced:
			separators++
		}
		if separators > maxSeparators {
			message := fmt.Sprintf("the file has more than %d values, counted by its commas, colons, dashes and brackets; "+
				"keep large data outside the flow", maxSeparators)
			return definitions.Faults{{Line: strings.Count(text[:i], "\n") + 1, Column: 1, Message: message}}
		}
	}
	return nil
}

func syntaxFault(err error, text string) error {
	fault := definitions.Fault{Line: 1, Column: 1, Message: err.Error()}
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		fault = definitions.Fault{Line: max(load.Mark.Line, 1), Column: max(load.Mark.Column, 1), Message: load.Message}
		if load.ContextMsg != "" && load.ContextMark.Line > 0 {
			fault.Message += fmt.Sprintf(" (%s from line %d)", load.ContextMsg, load.ContextMark.Line)
		}
	}
	fault.Message = "not valid YAML or JSON: " + fault.Message
	switch lines := strings.Split(text, "\n"); {
	case fault.Line > len(lines):
	case strings.HasPrefix(lines[fault.Line-1], "```"):
		fault.Message += "; remove the Markdown fence"
	case strings.Contains(lines[fault.Line-1]+lines[max(fault.Line-2, 0)], "\u00a0"):
		fault.Message += "; this line or the one before has a no-break space, which YAML does not take for a space"
	case strings.Contains(lines[fault.Line-1], "${"):
		fault.Message += `; put a value with ${…} in quotes when it is inside {} or [], or holds ": "`
	case strings.Contains(lines[fault.Line-1], "\t"):
		fault.Message += "; indent with spaces, not tabs"
	}
	return definitions.Faults{fault}
}

// A jsonReader builds a YAML tree from text that is known to be valid JSON.
type jsonReader struct {
	text                 string
	decoder              *json.Decoder
	offset, line, column int
}

func (r *jsonReader) value() *yaml.Node {
	start := len(r.text) - len(strings.TrimLeft(r.text[r.decoder.InputOffset():], " \t\r\n,:"))
	passed := r.text[r.offset:start]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		r.line += strings.Count(passed, "\n")
		r.column = 1
		passed = passed[last+1:]
	}
	r.offset = start
	r.column += utf8.RuneCountInString(passed)
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Column: r.column}

	token, _ := r.decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		node.Kind = map[json.Delim]yaml.Kind{'{': yaml.MappingNode, '[': yaml.SequenceNode}[token]
		for r.decoder.More() {
			node.Content = append(node.Content, r.value())
		}
		_, _ = r.decoder.Token() // the closing bracket
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Number:
		node.Value = token.String()
		node.Style = yaml.TaggedStyle
		node.Tag = "!!float"
	case bool:
		node.Value = fmt.Sprint(token)
	}
	return node
}

// scalar reads a plain scalar as a number only if JSON spells one that way, and
// YAML 1.1 and 1.2 agree. So no, on, 007, 1e3 and dates all stay text.
func scalar(node *yaml.Node) any { return scalarIn(plan.LatestEdition, node) }

func scalarIn(edition plan.Edition, node *yaml.Node) any {
	const quoted = yaml.DoubleQuotedStyle | yaml.SingleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle
	text := node.Value
	tagged := node.Style&yaml.TaggedStyle != 0
	if node.Style&quoted != 0 || tagged && node.Tag == "!!str" {
		return text
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	}
	bareExponent := strings.ContainsAny(text, "eE") && !strings.Contains(text, ".") && !tagged
	if number, ok := jsonvalue.Reader(edition).Convert(text, "number"); ok && !bareExponent {
		return number
	}
	return text
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && scalar(node) == nil }

var jsonTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}

// An expander replaces aliases with what they stand for, within limits, and digests the result.
type expander struct {
	edition plan.Edition
	digest  hash.Hash
	room    int
}

func expand(edition plan.Edition, document *yaml.Node) (digest string, err error) {
	e := &expander{edition: edition, digest: sha256.New(), room: maxExpanded}
	err = e.visit(document, 0)
	return hex.EncodeToString(e.digest.Sum(nil)), err
}

func (e *expander) visit(node *yaml.Node, depth int) error {
	const perNode = 16
	e.room -= perNode + len(node.Value)
	if e.room < 0 || depth > jsonvalue.MaxDepth {
		message := fmt.Sprintf("with its aliases written out, the file is larger than %d MiB", maxExpanded>>20)
		if e.room >= 0 {
			message = fmt.Sprintf("the file is nested more than %d levels deep, or an alias contains itself", jsonvalue.MaxDepth)
		}
		return definitions.Faults{{Line: node.Line, Column: node.Column, Message: message}}
	}
	if node.Style&yaml.TaggedStyle != 0 && !slices.Contains(jsonTags, node.Tag) {
		return definitions.Faults{{Line: node.Line, Column: node.Column, Message: fmt.Sprintf(
			`the tag %s means nothing here; remove it, or put a value that begins with "!" in quotes`, node.Tag)}}
	}
	// Comments count, so that an edit to one is not lost.
	for _, word := range strings.Fields(node.HeadComment + " " + node.LineComment + " " + node.FootComment) {
		_, _ = io.WriteString(e.digest, word)
	}
	switch {
	case node.Kind == yaml.ScalarNode:
		_, _ = fmt.Fprintf(e.digest, "%#v,", scalarIn(e.edition, node))
	case depth > 0:
		_, _ = fmt.Fprintf(e.digest, "%d:%d,", node.Kind, len(node.Content))
	}
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
		if err := e.visit(node.Content[i], depth+1); err != nil {
			return err
		}
	}
	return nil
}
