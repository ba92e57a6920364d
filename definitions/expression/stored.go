package expression

import "github.com/segmentio/encoding/json"

// Stored is a large JSON value, whose parts can be passed on without being decoded.
type Stored struct {
	JSON json.RawMessage
	// members is filled on first use, since every item of a foreach may ask.
	members map[string]*Stored
}

// A Storing scope has Render give a json.RawMessage for a large value that an expression only selects.
type Storing interface {
	Scope
	// Stored returns what Value or, with an id, Member would decode, or nil.
	Stored(root, id string) *Stored
}

func (s *Stored) member(name string) *Stored {
	if s.members == nil {
		var members map[string]json.RawMessage
		_, _ = json.Parse(s.JSON, &members, json.DontCopyRawMessage) // what is no object has none
		s.members = make(map[string]*Stored, len(members))
		for key, member := range members {
			s.members[key] = &Stored{JSON: member}
		}
	}
	return s.members[name]
}

// passOn returns nil unless e selects something that is there. Evaluating e then says what it gives.
func passOn(e Expr, scope Scope) json.RawMessage {
	storing, _ := scope.(Storing)
	program, _ := e.(*Program)
	if storing == nil || program == nil || program.path == nil {
		return nil
	}
	root, id, path := program.path[0], "", program.path[1:]
	if ByNode(root) && len(path) > 0 {
		id, path = path[0], path[1:]
	}
	value := storing.Stored(root, id)
	for ; value != nil && len(path) > 0; path = path[1:] {
		value = value.member(path[0])
	}
	if value == nil {
		return nil
	}
	return value.JSON
}

func selectOrEval(e Expr, scope Scope) (any, error) {
	const large = 256
	switch raw := passOn(e, scope); {
	case len(raw) > large:
		return raw, nil
	case raw != nil:
		return Decode(raw)
	}
	return e.Eval(scope)
}
