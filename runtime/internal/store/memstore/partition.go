package memstore

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/tidwall/btree"

	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

// A Partition is a store.Partition. Its zero value is empty and ready for use.
// It copies values on their way in and out, as a server would.
type Partition struct {
	mutex   sync.Mutex
	head    store.Head
	records map[string][]byte
	index   btree.Set[string]
}

func (p *Partition) Head(context.Context) (store.Head, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.head, nil
}

func (p *Partition) Get(_ context.Context, keys []string) ([][]byte, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	values := make([][]byte, len(keys))
	for i, key := range keys {
		values[i] = bytes.Clone(p.records[key])
	}
	return values, nil
}

func (p *Partition) Scan(_ context.Context, span scheduler.Range) (keys []string, _ error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	visit := func(key string) bool {
		if span.Reverse && key == span.To {
			return true
		}
		if key < span.From || key >= span.To || len(keys) == span.Limit {
			return false
		}
		keys = append(keys, key)
		return true
	}
	if span.Reverse {
		p.index.Descend(span.To, visit)
	} else {
		p.index.Ascend(span.From, visit)
	}
	return keys, nil
}

func (p *Partition) Commit(_ context.Context, from, to store.Head, changes scheduler.Changes) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.head != from {
		return store.ErrFenced
	}
	p.head = to
	if p.records == nil {
		p.records = map[string][]byte{}
	}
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
	return nil
}

func (p *Partition) Erase(context.Context) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.head = store.Head{}
	p.records = nil
	p.index.Clear()
	return nil
}

// Snapshot returns the head, and the changes that would fill an empty partition with the rest, in the order of the keys.
func (p *Partition) Snapshot() (store.Head, scheduler.Changes) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	contents := scheduler.Changes{Add: p.index.Keys()}
	for _, key := range slices.Sorted(maps.Keys(p.records)) {
		contents.Put = append(contents.Put, scheduler.Pair{Key: key, Value: bytes.Clone(p.records[key])})
	}
	return p.head, contents
}
