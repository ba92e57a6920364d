package flowtest

import (
	"bytes"

	"github.com/tidwall/btree"

	"github.com/braidflow/braid/scheduler"
)

// A partition is a core with the maps that it reads.
type partition struct {
	core     *scheduler.Core
	seq      uint64
	records  map[string][]byte
	index    btree.Set[string]
	chunks   [][]byte
	finished []scheduler.Finished
}

func (p *partition) Get(keys []string) ([][]byte, error) {
	values := make([][]byte, len(keys))
	for i, key := range keys {
		values[i] = bytes.Clone(p.records[key])
	}
	return values, nil
}

func (p *partition) Scan(r scheduler.Range) (keys []string, _ error) {
	visit := func(key string) bool {
		if key >= r.From && key < r.To {
			keys = append(keys, key)
		} else if !r.Reverse || key != r.To {
			return false
		}
		return len(keys) < r.Limit
	}
	if r.Reverse {
		p.index.Descend(r.To, visit)
	} else {
		p.index.Ascend(r.From, visit)
	}
	return keys, nil
}

func (p *partition) Chunk(seq uint64) ([]byte, error) { return p.chunks[seq-1], nil }

func (p *partition) commit(changes *scheduler.Changes) {
	for _, pair := range changes.Put {
		p.records[pair.Key] = bytes.Clone(pair.Value)
	}
	for _, key := range changes.Delete {
		delete(p.records, key)
	}
	for _, key := range changes.Add {
		p.index.Insert(key)
	}
	for _, key := range changes.Remove {
		p.index.Delete(key)
	}
	changes.Release()
}

// must is for the core's reads, which cannot fail on a map.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
