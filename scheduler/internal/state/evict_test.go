package state

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// A countingStore has a large record under every key.
type countingStore struct {
	Reader
	reads int
}

func (c *countingStore) Get(keys []string) (records [][]byte, _ error) {
	for range keys {
		c.reads++
		records = append(records, make([]byte, 1000))
	}
	return records, nil
}

func TestLargeRecordsThatTakeTurnsStayCached(t *testing.T) {
	store := &countingStore{}
	s := New(store, 1000)
	for batch := range 300 {
		s.Prefetch(strconv.Itoa(batch % 3))
		s.Flush()
	}
	require.LessOrEqual(t, store.reads, 9)
}

func TestLargeRecordsThatAreReadOnceDoNotStay(t *testing.T) {
	s := New(&countingStore{}, 1000)
	for batch := range 300 {
		s.Prefetch(strconv.Itoa(batch))
		s.Flush()
		require.LessOrEqual(t, len(s.hot)+len(s.cold), 1)
	}
}
