package state

import (
	"iter"
	"slices"
)

// A Range selects up to Limit index keys, from From up to but without To.
type Range struct {
	From, To string
	Limit    int
	// Reverse begins at the end.
	Reverse bool
}

// Prefix selects the keys that begin with a prefix.
func Prefix(prefix string, limit int) Range {
	return Range{From: prefix, To: prefix + "\xff", Limit: limit}
}

// After selects the keys under a prefix that follow a cursor.
func After(prefix, cursor string, limit int) Range {
	r := Prefix(prefix, limit)
	r.From += cursor + "\x00"
	return r
}

// KeysPerRead is the Limit of a range that is read to its end.
const KeysPerRead = 1000

// Names returns what follows a prefix in each key that has it.
func (s *State) Names(prefix string) (names []string) {
	for keys := range s.Pages(Prefix(prefix, KeysPerRead)) {
		for _, key := range keys {
			names = append(names, key[len(prefix):])
		}
	}
	return names
}

// Add puts a key into the index.
func (s *State) Add(key string) { s.index.Set(key, true) }

// Remove takes a key out of the index.
func (s *State) Remove(key string) { s.index.Set(key, false) }

// Lists reports whether the index has a key.
func (s *State) Lists(key string) bool {
	return len(s.Scan(Range{From: key, To: key + "\x00", Limit: 1})) > 0
}

// Scan returns the index keys in a range, as the current batch has left them.
func (s *State) Scan(r Range) []string {
	if r.From >= r.To || r.Limit == 0 {
		return nil
	}
	var keys []string
	stored := r
	s.index.Ascend(r.From, func(key string, present bool) bool {
		switch {
		case key >= r.To:
			return false
		case present:
			keys = append(keys, key)
		default:
			stored.Limit++
		}
		return true
	})
	for _, key := range s.scanStore(stored) {
		if _, changed := s.index.Get(key); !changed {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	if r.Reverse {
		slices.Reverse(keys)
	}
	return keys[:min(len(keys), r.Limit)]
}

// A scanned range holds all the store's keys if it has fewer than the limit that it was read with.
type scanned struct {
	keys  []string
	limit int
}

// scanStore reads ahead when a batch comes back to a range, as it does to a line that it serves one by one.
func (s *State) scanStore(r Range) []string {
	const readAhead = 64
	wanted, span := r.Limit, Range{From: r.From, To: r.To, Reverse: r.Reverse}
	known, again := s.scanned[span]
	if len(known.keys) == known.limit && known.limit < wanted {
		if again {
			r.Limit += readAhead
		}
		known = scanned{Must(s.reader.Scan(r)), r.Limit}
		s.scanned[span] = known
	}
	return known.keys[:min(len(known.keys), wanted)]
}

// Pages yields all the keys of a range in rising order, Limit at a time.
func (s *State) Pages(r Range) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for {
			keys := s.Scan(r)
			if len(keys) == 0 || !yield(keys) || len(keys) < r.Limit {
				return
			}
			r.From = keys[len(keys)-1] + "\x00"
		}
	}
}

func (s *State) flushIndex(changes *Changes) {
	s.index.Scan(func(key string, present bool) bool {
		if present {
			changes.Add = append(changes.Add, key)
		} else {
			changes.Remove = append(changes.Remove, key)
		}
		return true
	})
	s.index.Clear()
	clear(s.scanned)
}
