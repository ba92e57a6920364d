package record

import (
	"slices"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/braidflow/braid/scheduler/internal/state"
)

// A Component is state that one feature keeps with the steps that use it. The feature's package declares
// both the Component and its type, so no other can touch it, and steps that do not use it pay nothing.
//
// Every field of T is tagged omitempty. A zero T is then not stored, and reads the same as none.
type Component[T any, P state.Pointer[T]] struct{ name string }

// A component is kept encoded until it is first read.
type component struct {
	name  string
	raw   []byte
	value state.Record
}

var componentNames = map[string]bool{}

// NewComponent declares a component. Its name is stored, and never changes.
func NewComponent[T any, P state.Pointer[T]](name string) Component[T, P] {
	if componentNames[name] {
		panic("two components are named " + name)
	}
	componentNames[name] = true
	return Component[T, P]{name}
}

func (c Component[T, P]) find(s *Step) P {
	for i := range s.components {
		found := &s.components[i]
		if found.name != c.name {
			continue
		}
		if found.value == nil {
			value, damage := state.TryDecode[T, P](c.name, found.raw)
			if damage != nil {
				panic(damage.Error()) // a step does not know its run, which fails as for a fault in the rules
			}
			found.value = value
		}
		return found.value.(P)
	}
	return nil
}

// Of returns a step's component, for reading.
func (c Component[T, P]) Of(s *Step) (value T) {
	if found := c.find(s); found != nil {
		return *found
	}
	return value
}

// Edit returns a step's component, for changing.
func (c Component[T, P]) Edit(s *Step) P {
	if found := c.find(s); found != nil {
		return found
	}
	added := P(new(T))
	at, _ := slices.BinarySearchFunc(s.components, c.name, func(other component, name string) int {
		return strings.Compare(other.name, name)
	})
	s.components = slices.Insert(s.components, at, component{name: c.name, value: added})
	return added
}

// appendComponents writes the name and value of each that is not zero, and then an empty name. With none, it writes nothing.
func appendComponents(b []byte, components []component) (_ []byte, err error) {
	const emptyMap = 1
	begin := len(b)
	for _, c := range components {
		beforeName := len(b)
		b = msgp.AppendString(b, c.name)
		beforeValue := len(b)
		if c.value == nil {
			b = append(b, c.raw...)
		} else if b, err = c.value.MarshalMsg(b); err != nil {
			return nil, err
		}
		if len(b)-beforeValue == emptyMap {
			b = b[:beforeName]
		}
	}
	if len(b) == begin {
		return b, nil
	}
	return msgp.AppendString(b, ""), nil
}

func readComponents(b []byte) (components []component, rest []byte, err error) {
	for {
		name, value, err := msgp.ReadStringBytes(b)
		if name == "" {
			return components, value, err
		}
		b, err = msgp.Skip(value)
		if err != nil {
			return nil, nil, err
		}
		components = append(components, component{name: name, raw: value[:len(value)-len(b)]})
	}
}
