package run

import (
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// FailAside ends an open run whose records cannot be trusted. It reads none of them, and only tells
// those who wait for the run. body is what the header held, if that could be read.
func (r *Run) FailAside(body *record.Body) {
	r.Body = &record.Body{}
	if body != nil {
		*r.Body = *body
	}
	r.Body.Output, r.Body.Undoing = nil, 0
	// The slot is found through the index, as it must be where the header is lost.
	r.Body.Group = ""
	r.finish(wire.Failed)
}

// DeleteRecords removes all but the header of a run that no longer knows how many records it has.
func (r *Run) DeleteRecords() {
	for _, prefix := range []string{pagePrefix, blobPrefix, notePrefix} {
		end := 1
		// Any one of them may be missing, so it takes two to mark the end.
		for r.env.state.Has(r.key(prefix, end)) || r.env.state.Has(r.key(prefix, end+1)) {
			end *= 2
		}
		for n := 1; n < end; n++ {
			r.env.state.Delete(r.key(prefix, n))
		}
	}
}
