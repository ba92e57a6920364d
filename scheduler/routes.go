package scheduler

import (
	"slices"
	"time"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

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

// Routing returns the epoch that an Events entry must carry. It changes whenever Feeds does.
func (c *Core) Routing() uint64 { return c.meta.Routing }

// Feeds lists the streams from which the partition takes events.
func (c *Core) Feeds() (feeds []Feed, err error) {
	defer failure(&err)
	for _, route := range c.routes() {
		stream := route.Pattern.Stream
		at := slices.IndexFunc(feeds, func(feed Feed) bool { return feed.Stream == stream })
		if at < 0 {
			cursor := findCursor(c.meta.Cursors, stream)
			at, feeds = len(feeds), append(feeds, Feed{Stream: stream, After: cursor.Seq, Stored: asTime(cursor.Stored)})
		}
		if !slices.Contains(feeds[at].Patterns, route.Pattern.Name) {
			feeds[at].Patterns = append(feeds[at].Patterns, route.Pattern.Name)
		}
	}
	return feeds, nil
}

func (c *Core) routes() []record.Route {
	if routes := state.Get[record.Routes](c.state, routesKey); routes != nil {
		return routes.Routes
	}
	return nil
}

func findCursor(cursors []record.Cursor, stream string) record.Cursor {
	for _, cursor := range cursors {
		if cursor.Stream == stream {
			return cursor
		}
	}
	return record.Cursor{}
}

func cursorOf(cursors []record.Cursor, stream string) uint64 { return findCursor(cursors, stream).Seq }

func (c *Core) setCursor(stream string, seq uint64, stored int64) {
	c.meta.Cursors = slices.DeleteFunc(c.meta.Cursors, func(cursor record.Cursor) bool { return cursor.Stream == stream })
	c.meta.Cursors = append(c.meta.Cursors, record.Cursor{Stream: stream, Seq: seq, Stored: max(stored, 0)})
}

// rewind follows a stream whose sequences have gone back. It ends the epoch, so a repeat is ignored.
func (c *Core) rewind(batch *wire.Events) {
	for _, route := range c.routes() {
		for _, era := range c.editFlow(route.Flow).Eras {
			for i := range era.From {
				if from := &era.From[i]; from.Stream == batch.Stream {
					from.Seq = min(from.Seq, batch.Through)
				}
			}
		}
	}
	c.setCursor(batch.Stream, batch.Through, batch.Stored.UnixMicro())
	c.retireRoutes(batch.Stream, forever)
	c.meta.Routing = c.seq
}

// retireRoutes looks again at the flows whose routes from a stream end by a sequence.
func (c *Core) retireRoutes(stream string, through uint64) {
	var last string
	for _, route := range c.routes() {
		if route.Until != 0 && route.Until <= through && route.Pattern.Stream == stream && route.Flow != last {
			last = route.Flow
			c.reroute(route.Flow, c.editFlow(route.Flow), nil)
		}
	}
}

func addListens(stored *record.Flow, flow *definitions.Flow) {
	for _, node := range flow.EventWaits {
		at := slices.IndexFunc(stored.Listens, func(known record.Listen) bool {
			return known.Event == node.Listen.Event && slices.Equal(known.Fields, node.Listen.Fields)
		})
		if at < 0 {
			at, stored.Listens = len(stored.Listens), append(stored.Listens, record.Listen{Event: node.Listen.Event, Fields: node.Listen.Fields})
		}
		stored.Listens[at].Lookback = max(stored.Listens[at].Lookback, node.Listen.Lookback.Microseconds())
	}
}

func (c *Core) reroute(id string, stored *record.Flow, from map[string]uint64) {
	c.forgetEras(stored)
	var wanted []record.Route
	// The later of two wishes for a pattern is the one that lasts longer.
	want := func(pattern record.Pattern, until uint64) {
		wanted = slices.DeleteFunc(wanted, func(route record.Route) bool { return route.Pattern == pattern })
		if wanted = append(wanted, record.Route{Flow: id, Pattern: pattern}); until != forever {
			wanted[len(wanted)-1].Until = until
		}
	}
	for i, era := range stored.Eras {
		for _, pattern := range era.Patterns {
			want(pattern, endOfEra(stored, i, pattern.Stream))
		}
	}
	for _, listen := range stored.Listens {
		want(record.Pattern{Name: listen.Event}, forever)
	}
	before := c.routes()
	others := slices.DeleteFunc(slices.Clone(before), func(route record.Route) bool { return route.Flow == id })
	if len(wanted) == 0 && len(others) == len(before) {
		return
	}
	for _, route := range wanted {
		stream := route.Pattern.Stream
		if !slices.ContainsFunc(before, func(known record.Route) bool { return known.Pattern.Stream == stream }) {
			c.setCursor(stream, from[stream], c.now)
		}
	}
	c.state.Put(routesKey, &record.Routes{Routes: append(others, wanted...)})
	c.meta.Routing = c.seq
}
