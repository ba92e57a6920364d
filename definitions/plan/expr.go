package plan

import "encoding/json"

// An Op says how an Expr gets its value.
type Op string

// The ops.
const (
	// Text is the string in Text, and Constant any other fixed Value.
	Text     Op = "text"
	Constant Op = "constant"
	// Object and Array are made of their Args.
	Object Op = "object"
	Array  Op = "array"
	// Template joins its Args as text. A lone one keeps its type.
	Template Op = "template"
	// Secret, in a Template, refers to the secret that Text names. Only a worker fills it in.
	Secret Op = "secret"
	// Code is Text in a Language.
	Code Op = "code"
)

// An Expr gives a value in a run. A nil one is absent.
type Expr struct {
	Op       Op              `json:"op"`
	Language Language        `json:"language,omitzero"`
	Text     string          `json:"text,omitempty"`
	Value    json.RawMessage `json:"value,omitempty"`
	Args     []Arg           `json:"args,omitempty"`
	// Visible lists the ids that a bare "nodes" or "errors" stands for in Code.
	Visible []string `json:"visible,omitempty"`

	// Compiled is the evaluator's cache, so a plan is for one goroutine at a time.
	Compiled any `json:"-"`
}

// A Language gives Code its meaning, which never changes within a Version.
type Language struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
}

// An Arg is a member of an Object, an element of an Array, a part of a Template or an argument of Code.
type Arg struct {
	Name string `json:"name,omitempty"`
	Expr *Expr  `json:"expr"`
	// Escape makes a part's value safe for its place, or refuses it.
	Escape Escape `json:"escape,omitempty"`
}

// An Escape is a place in a text where a value must stay.
type Escape string

// The escapes.
const (
	URLHost    Escape = "url_host"
	URLPort    Escape = "url_port"
	URLSegment Escape = "url_segment"
	URLQuery   Escape = "url_query"
	// SubjectWord is what stands between two dots of a NATS subject.
	SubjectWord Escape = "subject_word"
	// JSONString is the inside of a string in JSON text, and JSONValue any other place there.
	JSONString Escape = "json_string"
	JSONValue  Escape = "json_value"
)

// Literal returns the Expr of a fixed string.
func Literal(text string) *Expr { return &Expr{Op: Text, Text: text} }

// ObjectOf returns the Expr that builds an object, member by member.
func ObjectOf(members ...Arg) *Expr { return &Expr{Op: Object, Args: members} }

// ArrayOf returns the Expr that builds an array.
func ArrayOf(elements ...*Expr) *Expr {
	array := &Expr{Op: Array}
	for _, element := range elements {
		array.Args = append(array.Args, Arg{Expr: element})
	}
	return array
}

// Is reports whether the Expr is there, and has an op.
func (e *Expr) Is(op Op) bool { return e != nil && e.Op == op }

// Fixed reports whether the value was written out in the file.
func (e *Expr) Fixed() bool { return e.Is(Text) || e.Is(Constant) }

// Arg returns the argument with a name, or nil.
func (e *Expr) Arg(name string) *Expr {
	for _, arg := range e.Args {
		if arg.Name == name {
			return arg.Expr
		}
	}
	return nil
}

// Simplified returns the Text that a Template with no code or secret comes to, or else the Template.
func (e *Expr) Simplified() *Expr {
	var text string
	for _, part := range e.Args {
		if part.Expr.Op != Text {
			return e
		}
		text += part.Expr.Text
	}
	return Literal(text)
}
