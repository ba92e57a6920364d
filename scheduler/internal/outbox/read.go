package outbox

import (
	"fmt"

	"github.com/braidflow/braid/scheduler/internal/state"
)

const (
	// A read asks for a few rows at a time, and ends once it holds bytesPerRead.
	rowsPerRequest = 16
	bytesPerRead   = 4 << 20
)

// Size counts the bytes of a row's effects.
func (r *Row) Size() (size int) {
	for i := range r.Effects {
		size += len(r.Effects[i].Data)
	}
	return size
}

// Read returns those of the limit rows after a row that are still in the outbox, or if they are large, the first few.
// A lost row comes alone, so that all before it have been sent by then. Read passes the cache by.
func (o *Outbox) Read(store state.Reader, after uint64, limit int) (rows []*Row) {
	counters := o.counters.Get()
	next, last := max(after, counters.Published)+1, min(after+uint64(limit), counters.Rows)
	for size := 0; next <= last && size < bytesPerRead; {
		var keys []string
		for n := next; n <= min(last, next+rowsPerRequest-1); n++ {
			keys = append(keys, rowKey(n))
		}
		for i, raw := range state.Must(store.Get(keys)) {
			row, damage := state.TryDecode[Row](keys[i], raw)
			if damage != nil && rows != nil {
				return rows
			}
			if damage != nil {
				return []*Row{o.lost(next, damage)}
			}
			row.Number = next
			if row.Number <= counters.Delivered {
				row.Effects = nil
			}
			rows = append(rows, row)
			size += len(raw)
			next++
		}
	}
	return rows
}

func (o *Outbox) lost(number uint64, damage *state.Damage) *Row {
	o.state.Verify()
	o.state.Report(fmt.Errorf("the events and messages of one entry may be lost: %w", damage))
	return &Row{Number: number, Lost: true}
}
