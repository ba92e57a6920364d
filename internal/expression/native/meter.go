package native

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/internal/jsonvalue"
)

const bytesPerUnit = 32

var errTooCostly = fmt.Errorf("the expression takes more than %d steps", language.MaxCost)

// A meter is the step limit that expr lacks.
type meter struct {
	left     int
	patterns map[string]pattern
}

func (m *meter) spend(units int) error {
	m.left -= units
	if m.left < 0 {
		return errTooCostly
	}
	return nil
}

func (m *meter) encode(value any) (string, error) {
	if _, err := weighWhole(m, []any{value}); err != nil {
		return "", err
	}
	data, err := jsonvalue.Encode(value)
	if err != nil {
		return "", err
	}
	return string(data), m.spend(1)
}

// The functions that weigh give their argument back, and charge for what is about to be done with it.

func weighWhole(m *meter, args []any) (any, error) {
	room := m.left * bytesPerUnit
	err := jsonvalue.Weigh(args[0], &room, 0)
	m.left = room / bytesPerUnit
	if err != nil {
		// How far the weighing got depends on the order of a map.
		m.left = 0
	}
	if errors.Is(err, jsonvalue.ErrTooLarge) {
		err = errTooCostly
	}
	return args[0], err
}

// weighText is for operations that read all of a string, and little of anything else.
func weighText(m *meter, args []any) (any, error) {
	text, _ := args[0].(string)
	return args[0], m.spend(len(text) / bytesPerUnit)
}

func weighPass(m *meter, args []any) (any, error) {
	m.left--
	return weighText(m, args)
}

// weighSearch is for the right side of "in", where an object is looked up and not searched.
func weighSearch(m *meter, args []any) (any, error) {
	if _, isObject := args[0].(map[string]any); isObject {
		return args[0], nil
	}
	return weighWhole(m, args)
}

// weighCutset limits the characters that trim compares with each one of its text.
func weighCutset(_ *meter, args []any) (any, error) {
	const longest = 100
	if text, _ := args[0].(string); len(text) > longest {
		return nil, fmt.Errorf("trim takes at most %d bytes of characters to remove", longest)
	}
	return args[0], nil
}

func weighZone(m *meter, args []any) (any, error) {
	if args[0] == "Local" {
		return nil, errLocal
	}
	const readingAFile = 500
	return args[0], m.spend(readingAFile)
}

var errLocal = errors.New(`the zone "Local" differs between machines; use a name like Europe/Berlin`)

// A pattern takes up to size steps for each byte that it is matched against.
type pattern struct {
	*regexp.Regexp
	size int
}

func matches(m *meter, args []any) (any, error) {
	if args[0] == nil {
		return false, nil
	}
	text := args[0].(string)
	p, err := m.compile(args[1].(string))
	if err == nil {
		const stepsPerUnit = 8
		err = m.spend(len(text) * p.size / stepsPerUnit)
	}
	return err == nil && p.MatchString(text), err
}

func (m *meter) compile(source string) (p pattern, err error) {
	if p, known := m.patterns[source]; known {
		return p, m.spend(len(source) / bytesPerUnit)
	}
	// Counted repeats let a short pattern compile to a long program.
	if err := m.spend(len(source) * len(source) / 8); err != nil {
		return p, err
	}
	if p.Regexp, err = regexp.Compile(source); err != nil {
		return p, err
	}
	tree, _ := syntax.Parse(source, syntax.Perl) // it has just compiled
	program, _ := syntax.Compile(tree.Simplify())
	p.size = len(program.Inst)
	if m.patterns == nil {
		m.patterns = map[string]pattern{}
	}
	m.patterns[source] = p
	return p, m.spend(20 * p.size)
}
