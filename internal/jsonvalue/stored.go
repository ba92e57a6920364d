package jsonvalue

import "github.com/segmentio/encoding/json"

// Stored is a large JSON value, whose parts can be passed on without being decoded.
type Stored struct {
	JSON json.RawMessage
	// members is filled on first use, since every item of a foreach may ask.
	members map[string]*Stored
}

// Member returns a member of an object, or nil.
func (s *Stored) Member(name string) *Stored {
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
