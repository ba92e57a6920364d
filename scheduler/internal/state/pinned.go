package state

// A Pinned record stays in memory. It is for the few counters that a part uses all the time.
type Pinned[T any, P Pointer[T]] struct {
	state  *State
	key    string
	record P
	// written is one more than the last batch that changed the record.
	written uint64
}

// Pin reads a record, which is zero if it is not there.
func Pin[T any, P Pointer[T]](s *State, key string) Pinned[T, P] {
	record := Load[T, P](s, key)
	return Pinned[T, P]{state: s, key: key, record: &record}
}

// Get returns the record for reading.
func (p *Pinned[T, P]) Get() P { return p.record }

// Edit returns the record for changing.
func (p *Pinned[T, P]) Edit() P {
	if p.written <= p.state.batch {
		p.written = p.state.batch + 1
		p.state.Put(p.key, p.record)
	}
	return p.record
}
