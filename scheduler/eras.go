package scheduler

import (
	"maps"
	"math"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// An event belongs to the version that was live when its stream stored it, however late it is routed.

// forever is the end of the era that is in force.
const forever = math.MaxUint64

// beginEra gives the events from here on to the live version.
func beginEra(stored *record.Flow, flow *definitions.Flow, from map[string]uint64) {
	var era record.Era
	for _, stream := range slices.Sorted(maps.Keys(from)) {
		era.From = append(era.From, record.Cursor{Stream: stream, Seq: from[stream]})
	}
	if !stored.Disabled {
		era.Version = stored.Live
		for _, trigger := range flow.Triggers {
			for _, name := range trigger.Events {
				era.Patterns = append(era.Patterns, record.Pattern{Stream: trigger.Stream, Name: name})
			}
		}
	}
	stored.Eras = append(stored.Eras, era)
}

// endOfEra returns the last sequence of a stream that belongs to an era.
func endOfEra(stored *record.Flow, era int, stream string) uint64 {
	end := uint64(forever)
	for _, later := range stored.Eras[era+1:] {
		end = min(end, cursorOf(later.From, stream))
	}
	return end
}

// forgetEras drops the patterns whose events have all been routed, and the eras that then have none.
func (c *Core) forgetEras(stored *record.Flow) {
	for i := range stored.Eras {
		stored.Eras[i].Patterns = trimmed(slices.DeleteFunc(stored.Eras[i].Patterns, func(pattern record.Pattern) bool {
			return endOfEra(stored, i, pattern.Stream) <= cursorOf(c.meta.Cursors, pattern.Stream)
		}))
	}
	for len(stored.Eras) > 1 && stored.Eras[0].Patterns == nil {
		stored.Eras = stored.Eras[1:]
	}
}

// versionFor returns the version that has a trigger for an event, or 0.
func versionFor(stored *record.Flow, stream string, event *wire.Event) int {
	for _, era := range slices.Backward(stored.Eras) {
		if cursorOf(era.From, stream) >= event.Seq {
			continue
		}
		if slices.ContainsFunc(era.Patterns, func(pattern record.Pattern) bool { return matches(pattern, stream, event) }) {
			return era.Version
		}
		break
	}
	return 0
}

func matches(pattern record.Pattern, stream string, event *wire.Event) bool {
	return pattern.Stream == stream && definitions.EventMatches(pattern.Name, event.Name)
}

// streamsOf lists the users' streams from which a flow has yet to get events.
func (c *Core) streamsOf(flow string) (streams []string) {
	for _, route := range c.routes() {
		if stream := route.Pattern.Stream; route.Flow == flow && stream != "" && !slices.Contains(streams, stream) {
			streams = append(streams, stream)
		}
	}
	return streams
}
