package format1

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/braidflow/braid/scheduler/internal/state"
)

// An object is a MessagePack map whose values are left encoded. What reads one panics on bytes that are damaged.
type object map[string][]byte

func recoverTo(err *error) {
	switch cause := recover().(type) {
	case nil:
	case state.Failure:
		*err = fmt.Errorf("cannot convert data of format 1: %w", cause.Err)
	default:
		*err = fmt.Errorf("cannot convert data of format 1, which is damaged: %v", cause)
	}
}

func check(err error) { state.Must(0, err) }

// A skipper returns what follows the value of a field.
type skipper func(name string, value []byte) (rest []byte)

func skipValue(_ string, value []byte) []byte { return state.Must(msgp.Skip(value)) }

func readObject(b []byte) object {
	o, _ := splitObject(b, skipValue)
	return o
}

func splitObject(b []byte, skip skipper) (o object, rest []byte) {
	count, rest, err := msgp.ReadMapHeaderBytes(b)
	check(err)
	o = object{}
	for range count {
		name, value, err := msgp.ReadStringBytes(rest)
		check(err)
		rest = skip(name, value)
		o[name] = value[:len(value)-len(rest)]
	}
	return o, rest
}

func readList(b []byte) (elements [][]byte) {
	count, b, err := msgp.ReadArrayHeaderBytes(b)
	check(err)
	for range count {
		rest := state.Must(msgp.Skip(b))
		elements = append(elements, b[:len(b)-len(rest)])
		b = rest
	}
	return elements
}

func readInt(b []byte) int {
	n, _, err := msgp.ReadIntBytes(b)
	check(err)
	return n
}

func (o object) bytes() []byte {
	b := msgp.AppendMapHeader(nil, uint32(len(o)))
	for _, name := range slices.Sorted(maps.Keys(o)) {
		b = append(msgp.AppendString(b, name), o[name]...)
	}
	return b
}

// take moves some fields into a new object.
func (o object) take(names ...string) object {
	taken := object{}
	for _, name := range names {
		if value, ok := o[name]; ok {
			taken[name] = value
			delete(o, name)
		}
	}
	return taken
}

func (o object) trimPrefix(name, prefix string) {
	if o[name] != nil {
		text, _, err := msgp.ReadStringBytes(o[name])
		check(err)
		o[name] = msgp.AppendString(nil, strings.TrimPrefix(text, prefix))
	}
}
