package blob

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"strings"
	"sync"
)

// Memory is a Store for flows under test. Its zero value is empty.
type Memory struct{ objects sync.Map }

// Put keeps a copy of the data.
func (m *Memory) Put(_ context.Context, name string, data []byte) error {
	m.objects.Store(name, bytes.Clone(data))
	return nil
}

// Get returns a copy of what Put stored.
func (m *Memory) Get(_ context.Context, name string) ([]byte, error) {
	object, ok := m.objects.Load(name)
	if !ok {
		return nil, fmt.Errorf("the object %s: %w", name, ErrMissing)
	}
	return bytes.Clone(object.([]byte)), nil
}

// Delete removes an object, if it is there.
func (m *Memory) Delete(_ context.Context, name string) error {
	m.objects.Delete(name)
	return nil
}

// List yields the objects under a prefix.
func (m *Memory) List(_ context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for key := range m.objects.Range {
			name := key.(string)
			if strings.HasPrefix(name, prefix) && !yield(Object{Name: name}, nil) {
				return
			}
		}
	}
}
