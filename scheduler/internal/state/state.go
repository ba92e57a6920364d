// Package state is the scheduler's view of its store: a bounded cache of records and an
// ordered index, with the changes of the current batch laid over them.
package state

import (
	"sync"

	"github.com/tidwall/btree"
)

// A Reader reads what earlier batches committed.
type Reader interface {
	// Get returns each key's record, or nil where there is none.
	Get(keys []string) ([][]byte, error)
	// Scan returns the index keys in a range.
	Scan(Range) ([]string, error)
	// Verify fails if the store is no longer as those batches left it.
	Verify() error
}

// Changes are what one batch writes. No key appears twice.
type Changes struct {
	Put    []Pair
	Delete []string
	// Add and Remove are keys of the index.
	Add, Remove []string

	buffer *[]byte
}

// largestShared is the size from which a buffer is neither added to nor used again, which would keep large values in memory.
const largestShared = 4 << 20

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Release lets a later batch reuse the memory of the values.
func (c *Changes) Release() {
	if c.buffer != nil {
		buffers.Put(c.buffer)
	}
	*c = Changes{}
}

// A Pair is a record under its key.
type Pair struct {
	Key   string
	Value []byte
}

// A Record can be stored.
type Record interface {
	MarshalMsg([]byte) ([]byte, error)
	UnmarshalMsg([]byte) ([]byte, error)
}

// A Pointer is the Record of a type T.
type Pointer[T any] interface {
	*T
	Record
}

// A Failure is the panic of a read that did not succeed. The batch is void and the State unusable.
type Failure struct{ Err error }

// Must turns the error of a read into a Failure, which spares every rule a check that it could only pass on.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(Failure{err})
	}
	return value
}

type cached struct {
	key    string
	record Record
	// raw is a record that was read but not yet decoded.
	raw    []byte
	damage *Damage
	weight int
	// unstored means that the store is known not to have the key.
	unstored, dirty, forget bool
}

// State is not safe for concurrent use.
type State struct {
	reader Reader
	// When hot outweighs the budget it becomes cold, and what was cold is dropped.
	hot, cold      map[string]*cached
	weight, budget int
	// stretch adds to the budget, and dropped has the keys of the large records that left last.
	stretch int
	dropped map[string]bool
	dirty   []*cached
	index   btree.Map[string, bool]
	// scanned has what the store's index has answered since the last batch, by ranges without a limit.
	scanned map[Range]scanned
	// latest was looked up last in this batch, and is the likeliest to be next.
	latest *cached
	// batch counts the flushes, and fetched the bytes that were read since the last.
	batch   uint64
	fetched int
	reports []error
}

// New returns a State that caches up to about twice budget bytes between batches.
func New(reader Reader, budget int) *State {
	return &State{
		reader: reader, budget: budget,
		hot: map[string]*cached{}, dropped: map[string]bool{}, scanned: map[Range]scanned{},
	}
}

func (s *State) lookUp(key string) *cached {
	if s.latest != nil && s.latest.key == key {
		return s.latest
	}
	found := s.hot[key]
	if found == nil {
		found = s.cold[key]
		if found == nil {
			return nil
		}
		delete(s.cold, key)
		s.hot[key] = found
		s.weight += found.weight
	}
	s.latest = found
	return found
}

// Cached reports whether Get would answer without a read.
func (s *State) Cached(key string) bool { return s.lookUp(key) != nil }

func (s *State) weigh(held *cached, encoded int) {
	// Decoded, a record takes several times its stored size.
	const overhead, expansion = 200, 5
	weight := overhead + expansion*encoded
	s.weight += weight - held.weight
	held.weight = weight
}

// Prefetch reads, in one request, the keys that are not cached.
func (s *State) Prefetch(keys ...string) {
	var missing []string
	for _, key := range keys {
		if s.lookUp(key) == nil {
			s.hot[key] = &cached{key: key}
			missing = append(missing, key)
		}
	}
	if missing == nil {
		return
	}
	for i, raw := range Must(s.reader.Get(missing)) {
		loaded := s.hot[missing[i]]
		loaded.raw, loaded.unstored = raw, raw == nil
		s.weigh(loaded, len(raw))
		s.fetched += len(raw)
		s.reread(loaded)
	}
}

// Fetched counts the bytes that the batch has read from the store, all of which it still holds.
func (s *State) Fetched() int { return s.fetched }

// Get returns the record under a key, or nil. Whoever changes it calls Put.
func Get[T any, P Pointer[T]](s *State, key string) P { return orFail(Try[T, P](s, key)) }

// Has reports whether anything is stored under a key.
func (s *State) Has(key string) bool {
	s.Prefetch(key)
	return s.hot[key].record != nil || s.hot[key].raw != nil
}

// Load is Get with the zero value for a record that is not there. It is for reading.
func Load[T any, P Pointer[T]](s *State, key string) (record T) {
	if found := Get[T, P](s, key); found != nil {
		return *found
	}
	return record
}

// Edit returns the record under a key, new if there was none, and marks it as changed.
func Edit[T any, P Pointer[T]](s *State, key string) P {
	record := Get[T, P](s, key)
	if record == nil {
		record = new(T)
	}
	s.Put(key, record)
	return record
}

func (s *State) write(key string, record Record, forget bool) *cached {
	changed := s.lookUp(key)
	if changed == nil {
		changed = &cached{key: key}
		s.hot[key] = changed
	}
	if !changed.dirty {
		s.dirty = append(s.dirty, changed)
	}
	changed.record, changed.raw, changed.dirty, changed.forget = record, nil, true, forget
	changed.damage = nil
	return changed
}

// Put stores a record, as it will be at the end of the batch.
func (s *State) Put(key string, record Record) { s.write(key, record, false) }

// Create is Put for a key that was never used. If it is deleted in the same batch, nothing is written.
func (s *State) Create(key string, record Record) { s.write(key, record, false).unstored = true }

// Shelve is Put for a record that will not be read soon.
func (s *State) Shelve(key string, record Record) { s.write(key, record, true) }

// Restore is Put for a record that is already encoded.
func (s *State) Restore(key string, raw []byte) { s.write(key, nil, false).raw = raw }

// Encoded returns records as they are stored.
func (s *State) Encoded(keys []string) [][]byte {
	s.Prefetch(keys...)
	encoded := make([][]byte, len(keys))
	for i, key := range keys {
		encoded[i] = s.hot[key].appendTo(nil)
	}
	return encoded
}

func (s *cached) appendTo(buffer []byte) []byte {
	if s.record == nil {
		return append(buffer, s.raw...)
	}
	return Must(s.record.MarshalMsg(buffer))
}

// Delete removes a record.
func (s *State) Delete(key string) { s.write(key, nil, true) }

// Clear is Delete for a key that will soon be looked up again.
func (s *State) Clear(key string) { s.write(key, nil, false) }

// Flush ends a batch. Its changes must be committed before the Reader answers again.
func (s *State) Flush() (changes Changes) {
	var buffer []byte
	if len(s.dirty) > 0 {
		changes.Put, changes.buffer = make([]Pair, 0, len(s.dirty)), buffers.Get().(*[]byte)
		buffer = (*changes.buffer)[:0]
		defer func() { *changes.buffer = buffer }()
	}
	for _, changed := range s.dirty {
		start := len(buffer)
		if buffer = changed.appendTo(buffer); len(buffer) > start {
			changes.Put = append(changes.Put, Pair{changed.key, buffer[start:]})
		} else if !changed.unstored {
			changes.Delete = append(changes.Delete, changed.key)
		}
		changed.dirty, changed.unstored = false, len(buffer) == start
		s.weigh(changed, len(buffer)-start)
		if cap(buffer) >= largestShared {
			buffer = nil
		}
		if changed.forget {
			delete(s.hot, changed.key)
			s.weight -= changed.weight
		}
	}
	clear(s.dirty)
	s.dirty = s.dirty[:0]
	s.flushIndex(&changes)
	s.batch++
	s.latest = nil
	s.fetched = 0
	s.evict()
	return changes
}
