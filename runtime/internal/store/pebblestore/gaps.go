package pebblestore

import "github.com/tidwall/btree"

const (
	// worthAGap is how many deleted keys a scan must have walked over for their range to be remembered.
	worthAGap = 32
	maxGaps   = 4096
)

// gaps are ranges of the index that are known to be empty. Pebble walks over deleted keys until a
// compaction drops them, so without these, a line that is served from its front costs the square of its length.
type gaps struct {
	// ends has the end of each gap under its start. No two overlap.
	ends btree.Map[string, string]
}

// around returns the gap that holds a key, or an empty one that begins there.
func (g *gaps) around(key string) (start, end string) {
	start, end = key, key
	g.ends.Descend(key, func(from, to string) bool {
		if key < to {
			start, end = from, to
		}
		return false
	})
	return start, end
}

// add replaces the gaps that begin within the new one.
func (g *gaps) add(start, end string) {
	if g.ends.Len() >= maxGaps {
		g.ends.Clear()
	}
	for cursor := g.ends.Iter(); cursor.Seek(start) && cursor.Key() < end; cursor = g.ends.Iter() {
		g.ends.Delete(cursor.Key())
	}
	g.ends.Set(start, end)
}

// fill ends a gap at a key that has been added.
func (g *gaps) fill(key string) {
	if start, end := g.around(key); end != key {
		g.ends.Set(start, key)
	}
}
