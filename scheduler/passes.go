package scheduler

import "strings"

// A trail spares a long loop a walk through all its passes for each one of them.
// It is not stored: the same answers come without it, only more slowly.
type trail struct {
	// stops has, by a node's latest step, where the last walk back from it ended.
	stops map[int]stop
	// heard has, by a wait's step, the last event that the steps before it took in each place.
	heard map[int]map[string]string
}

type stop struct {
	step int
	time int64
}

func (r *run) walked() *trail {
	if r.trail == nil {
		r.trail = &trail{stops: map[int]stop{}, heard: map[int]map[string]string{}}
	}
	return r.trail
}

// endedBy returns the last activation, up to a latest one, that had ended at a time; or else the first.
// Compensations go back in time, so each carries on where the one before it stopped.
func (r *run) endedBy(latest *step, time int64) *step {
	s, stops := latest, r.walked().stops
	if last, ok := stops[latest.Index]; ok && time <= last.time {
		s = r.peek(last.step)
	}
	for s.Prev != 0 && (s.Ended == 0 || s.Ended > time) {
		s = r.peek(s.Prev)
	}
	if s != latest {
		stops[latest.Index] = stop{s.Index, time}
	}
	return s
}

// lastHeard returns the key of the last event that a wait's earlier activations took in a place.
func (r *run) lastHeard(s *step, place string) string {
	if key := r.peek(s.Prev).More().Heard; strings.HasPrefix(key, place) {
		return key
	}
	known, heard, final := r.walked().heard, map[string]string{}, true
	if heard, ok := known[s.Index]; ok {
		return heard[place]
	}
	var keys []string
	for earlier := r.peek(s.Prev); earlier.Index != 0; earlier = r.peek(earlier.Prev) {
		keys = append(keys, r.heardBy(earlier)...)
		final = final && !earlier.State.Live()
		if before, ok := known[earlier.Index]; ok {
			heard = before
			delete(known, earlier.Index)
			break
		}
	}
	// All places are of one length.
	for _, key := range keys {
		heard[key[:len(place)]] = max(heard[key[:len(place)]], key)
	}
	if final {
		known[s.Index] = heard
	}
	return heard[place]
}

// heardBy lists the events that a step or its items took.
func (r *run) heardBy(s *step) (keys []string) {
	if key := s.More().Heard; key != "" {
		return []string{key}
	}
	for i := 0; s.Frame != nil && i < s.Frame.Total; i++ {
		keys = append(keys, r.heardBy(r.peek(s.Frame.Base+i))...)
	}
	return keys
}
