package route

import (
	"maps"
	"math"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/catalog"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// An event belongs to the version that was live when its stream stored it, however late it is routed.

// forever is the end of the span that is in force.
const forever = math.MaxUint64

// Follow brings a flow's routes up to date. from has the last sequence of each stream at the time of the change.
func (rs *Routes) Follow(change *catalog.Change, from map[string]uint64) {
	wanted := state.Edit[interests](rs.state, interestsKey(change.Flow))
	if change.Added != nil {
		wanted.addListens(change.Added)
	}
	if change.Live != nil {
		wanted.Spans = append(wanted.Spans, rs.newSpan(change, from))
	}
	rs.reroute(change.Flow, from)
}

func (in *interests) addListens(flow *plan.Flow) {
	for _, node := range flow.EventWaits {
		added := node.Listen
		at := slices.IndexFunc(in.Listens, func(known Listen) bool {
			return known.Event == added.Event && slices.Equal(known.Fields, added.Fields)
		})
		if at < 0 {
			at = len(in.Listens)
			in.Listens = append(in.Listens, Listen{Event: added.Event, Fields: added.Fields})
		}
		in.Listens[at].Lookback = max(in.Listens[at].Lookback, added.Lookback.Microseconds())
	}
}

func (rs *Routes) newSpan(change *catalog.Change, from map[string]uint64) (next span) {
	for _, stream := range slices.Sorted(maps.Keys(from)) {
		next.From = append(next.From, cursor{Stream: stream, Seq: from[stream]})
	}
	if change.Disabled && !rs.turn.KeepRefused {
		return next
	}
	next.Disabled = change.Disabled
	next.Version = change.Version
	for _, trigger := range change.Live.Triggers {
		// Disabling needs no stream, and with no place in one, all its past would be refused.
		if _, placed := from[trigger.Stream]; change.Disabled && !placed {
			continue
		}
		for _, name := range trigger.Events {
			next.Patterns = append(next.Patterns, pattern{Stream: trigger.Stream, Name: name})
		}
	}
	return next
}

// end returns the last sequence of a stream that belongs to a span.
func (in *interests) end(i int, stream string) uint64 {
	end := uint64(forever)
	for _, later := range in.Spans[i+1:] {
		end = min(end, cursorIn(later.From, stream).Seq)
	}
	return end
}

// spanOf returns the span whose version has a trigger for an event, or the zero one.
func (in *interests) spanOf(stream string, event *protocol.Event) span {
	for _, each := range slices.Backward(in.Spans) {
		if cursorIn(each.From, stream).Seq >= event.Seq {
			continue
		}
		if slices.ContainsFunc(each.Patterns, func(p pattern) bool { return p.matches(stream, event) }) {
			return each
		}
		break
	}
	return span{}
}

// forget drops the patterns whose events have all been applied, and the spans that then have none.
func (in *interests) forget(applied []cursor) {
	for i := range in.Spans {
		in.Spans[i].Patterns = record.Without(in.Spans[i].Patterns, func(p pattern) bool {
			return in.end(i, p.Stream) <= cursorIn(applied, p.Stream).Seq
		})
	}
	for len(in.Spans) > 1 && in.Spans[0].Patterns == nil {
		in.Spans = in.Spans[1:]
	}
}

func (in *interests) routes(flow string) (routes []route) {
	// The later of two wishes for a pattern is the one that lasts longer.
	want := func(p pattern, until uint64) {
		if until == forever {
			until = 0
		}
		routes = slices.DeleteFunc(routes, func(earlier route) bool { return earlier.Pattern == p })
		routes = append(routes, route{Flow: flow, Pattern: p, Until: until})
	}
	for i, each := range in.Spans {
		for _, p := range each.Patterns {
			want(p, in.end(i, p.Stream))
		}
	}
	for _, listen := range in.Listens {
		want(pattern{Name: listen.Event}, forever)
	}
	return routes
}

func (rs *Routes) reroute(flow string, from map[string]uint64) {
	in := state.Edit[interests](rs.state, interestsKey(flow))
	in.forget(rs.progress.Get().Cursors)
	before, wanted := rs.all(), in.routes(flow)
	others := slices.DeleteFunc(slices.Clone(before), func(each route) bool { return each.Flow == flow })
	if len(wanted) == 0 && len(others) == len(before) {
		return
	}
	for _, each := range wanted {
		stream := each.Pattern.Stream
		if !slices.ContainsFunc(before, func(known route) bool { return known.Pattern.Stream == stream }) {
			rs.setCursor(stream, from[stream], rs.turn.Now)
		}
	}
	rs.state.Put(tableKey, &table{Routes: append(others, wanted...)})
	rs.NewEpoch()
}
