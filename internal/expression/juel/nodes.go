package juel

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/internal/names"
)

type node interface {
	eval(*machine) (any, error)
}

// A machine is one evaluation.
type machine struct {
	scope language.Scope
	vars  map[string]any
	left  int
}

func (m *machine) variables() map[string]any {
	if m.vars == nil {
		m.vars, _ = m.scope.Value("vars").(map[string]any)
	}
	return m.vars
}

// operands evaluates what an operator works on, and pays for its size.
func (m *machine) operands(nodes ...node) ([]any, error) {
	values := make([]any, len(nodes))
	for i, n := range nodes {
		var err error
		if values[i], err = n.eval(m); err != nil {
			return nil, err
		}
		m.spend(values[i])
		if m.left < 0 {
			return nil, fmt.Errorf("the expression takes more than %d steps", language.MaxCost)
		}
	}
	return values, nil
}

func (m *machine) spend(value any) {
	const bytesPerStep = 32
	m.left--
	switch v := value.(type) {
	case string:
		m.left -= len(v) / bytesPerStep
	case []any:
		for _, element := range v {
			m.spend(element)
		}
	case map[string]any:
		for _, member := range v {
			m.spend(member)
		}
	}
}

func (m *machine) holds(n node) (bool, error) {
	value, err := n.eval(m)
	if err != nil {
		return false, err
	}
	return toBoolean(value)
}

type literal struct{ value any }

func (l literal) eval(*machine) (any, error) { return l.value, nil }

type clock struct{}

func (clock) eval(m *machine) (any, error) {
	now, _ := m.scope.Value("now").(time.Time)
	return now.UTC().Format(time.RFC3339), nil
}

type identifier string

const execution identifier = "execution"

// executionFields maps the properties of "execution" to those of a run.
var executionFields = map[string]string{
	"id": "id", "processInstanceId": "id", "processDefinitionId": "flow", "processDefinitionKey": "flow",
	"businessKey": "key", "processBusinessKey": "key", "processInstanceBusinessKey": "key",
}

func (name identifier) eval(m *machine) (any, error) {
	if name == execution {
		run, _ := m.scope.Value("run").(map[string]any)
		fields := map[string]any{}
		for field, source := range executionFields {
			fields[field] = run[source]
			if run[source] == "" {
				fields[field] = m.variables()["businessKey"]
			}
		}
		return fields, nil
	}
	value, ok := m.variables()[string(name)]
	if !ok {
		return nil, fmt.Errorf("there is no variable %q%s", name, names.Suggest(string(name), slices.Sorted(maps.Keys(m.vars))))
	}
	return value, nil
}

// A variable may be unset, unlike an identifier.
type variable struct {
	name   node
	exists bool
}

func (v *variable) eval(m *machine) (any, error) {
	name, err := m.operands(v.name)
	if err != nil {
		return nil, err
	}
	value, exists := m.variables()[toText(name[0])]
	if v.exists {
		return exists, nil
	}
	return value, nil
}

type property struct{ of, key node }

func (p *property) eval(m *machine) (any, error) {
	of, err := p.of.eval(m)
	if of == nil || err != nil {
		return nil, err
	}
	key, err := m.operands(p.key)
	if err != nil {
		return nil, err
	}
	return member(of, key[0])
}

type choice struct{ test, then, otherwise node }

func (c *choice) eval(m *machine) (any, error) {
	switch holds, err := m.holds(c.test); {
	case err != nil:
		return nil, err
	case holds:
		return c.then.eval(m)
	}
	return c.otherwise.eval(m)
}

type binary struct {
	operator    string
	left, right node
}

func (b *binary) eval(m *machine) (any, error) {
	if b.operator == "&&" || b.operator == "||" {
		if holds, err := m.holds(b.left); err != nil || holds == (b.operator == "||") {
			return holds, err
		}
		return m.holds(b.right)
	}
	values, err := m.operands(b.left, b.right)
	if err != nil {
		return nil, err
	}
	return operate(b.operator, values[0], values[1])
}

// A function is a builtin whose first argument is its subject.
type function struct {
	builtin
	arguments []node
}

func (f *function) eval(m *machine) (any, error) {
	values, err := m.operands(f.arguments...)
	if err != nil {
		return nil, err
	}
	return f.call(values)
}

type method struct {
	of        node
	name      string
	arguments []node
	// field is set for a getter.
	field string
}

func (c *method) eval(m *machine) (any, error) {
	values, err := m.operands(append([]node{c.of}, c.arguments...)...)
	switch {
	case err != nil || values[0] == nil && !methods[c.name].onNull:
		return nil, err
	case c.field != "":
		return member(values[0], c.field)
	}
	return methods[c.name].call(values)
}

// runnable refuses what only a Java object could answer.
func runnable(n node) (err error) {
	var inner []node
	switch n := n.(type) {
	case identifier:
		if n == "authenticatedUserId" {
			return errors.New("authenticatedUserId is not supported; name an initiator on the start event, and use that variable")
		}
	case *variable:
		inner = []node{n.name}
	case *choice:
		inner = []node{n.test, n.then, n.otherwise}
	case *binary:
		inner = []node{n.left, n.right}
	case *function:
		inner = n.arguments
	case *property:
		inner = []node{n.of, n.key}
		if key, ok := n.key.(literal); ok && n.of == execution && executionFields[toText(key.value)] == "" {
			return fmt.Errorf("execution.%.40v is not supported", key.value)
		}
	case *method:
		inner = append([]node{n.of}, n.arguments...)
		known, ok := methods[n.name]
		if n.of == execution && executionFields[n.field] == "" || n.field == "" && (!ok || !known.takes(len(n.arguments))) {
			return fmt.Errorf(
				"the Java method %.40s() cannot be called here; let a service task put its result in a variable", n.name)
		}
	}
	for _, each := range inner {
		err = cmp.Or(err, runnable(each))
	}
	return err
}
