// Package route knows which events each flow wants, and how far each stream of them has been applied.
package route

import (
	"slices"
	"time"

	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

const tableKey = "routes"

func interestsKey(flow string) string { return "L/" + flow }

// Routes are those of one partition.
type Routes struct {
	state    *state.State
	turn     *turn.Turn
	progress state.Pinned[progress, *progress]
}

// New returns the routes in a state.
func New(s *state.State, current *turn.Turn) *Routes {
	return &Routes{s, current, state.Pin[progress](s, "routing")}
}

func (rs *Routes) all() []route { return state.Load[table](rs.state, tableKey).Routes }

// Epoch is what a batch of events must carry. It changes whenever Feeds does.
func (rs *Routes) Epoch() uint64 { return rs.progress.Get().Epoch }

// NewEpoch voids the batches that are on their way.
func (rs *Routes) NewEpoch() { rs.progress.Edit().Epoch = rs.turn.Seq }

func cursorIn(cursors []cursor, stream string) cursor {
	for _, each := range cursors {
		if each.Stream == stream {
			return each
		}
	}
	return cursor{}
}

func (rs *Routes) cursor(stream string) cursor { return cursorIn(rs.progress.Get().Cursors, stream) }

func (rs *Routes) setCursor(stream string, seq uint64, stored int64) {
	known := rs.progress.Edit()
	others := slices.DeleteFunc(known.Cursors, func(each cursor) bool { return each.Stream == stream })
	known.Cursors = append(others, cursor{Stream: stream, Seq: seq, Stored: max(stored, 0)})
}

// A Feed is what a partition wants from one stream of events.
type Feed struct {
	// Stream is empty for Braid's own.
	Stream   string
	Patterns []string
	// After is the last sequence that has been applied.
	After uint64
	// Stored is when the stream stored that message, or soon after.
	Stored time.Time
}

// Feeds lists the streams from which the partition takes events.
func (rs *Routes) Feeds() (feeds []Feed) {
	for _, each := range rs.all() {
		stream := each.Pattern.Stream
		at := slices.IndexFunc(feeds, func(feed Feed) bool { return feed.Stream == stream })
		if at < 0 {
			applied := rs.cursor(stream)
			at = len(feeds)
			feeds = append(feeds, Feed{Stream: stream, After: applied.Seq, Stored: record.Time(applied.Stored)})
		}
		if !slices.Contains(feeds[at].Patterns, each.Pattern.Name) {
			feeds[at].Patterns = append(feeds[at].Patterns, each.Pattern.Name)
		}
	}
	return feeds
}

// Streams lists the users' streams from which a flow has yet to get events.
func (rs *Routes) Streams(flow string) (streams []string) {
	for _, each := range rs.all() {
		if stream := each.Pattern.Stream; each.Flow == flow && stream != "" && !slices.Contains(streams, stream) {
			streams = append(streams, stream)
		}
	}
	return streams
}
