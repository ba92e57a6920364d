package owner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// A subscription is a flow whose versions read different streams. An event belongs to the version of its time.
type subscription struct {
	*switchboard
	orders []order
}

// An order may be published several times. Its repeats are known by its id, or by its business key.
type order struct {
	stream          string
	wanted, garbled bool
	// takers are the versions that may take it; one must, unless each copy could have met none.
	takers []int
	must   bool
}

func (w *world) newSubscription() triggered {
	return &subscription{switchboard: w.newSwitchboard(func(version int) (string, []string) {
		var triggers []string
		streams := slices.DeleteFunc([]string{"", "ORDERS", "RETURNS"}, func(string) bool { return w.chance(35) })
		for _, stream := range streams {
			if stream != "" {
				stream = "stream: " + stream + ", "
			}
			triggers = append(triggers, fmt.Sprintf(`{%sevent: "orders.*", when: event.wanted, key: "${event.key}", input: {id: "${event.id}", by: %d}}`, stream, version))
		}
		return strings.Join(triggers, ", "), streams
	})}
}

func (s *subscription) act() {
	stream := pick(s.world, []string{"", "ORDERS", "RETURNS"})
	switch roll := s.random.IntN(20); {
	case roll < 4:
		if feeds, known := s.feeds(); known && !slices.ContainsFunc(feeds, func(feed scheduler.Feed) bool { return s.streams[feed.Stream].hasGoneBack(feed) }) {
			s.change()
		}
	case roll < 6:
		s.remake(stream)
	case roll < 7:
		s.publish(stream, "others.placed", "", "{}")
	case roll < 10 && len(s.orders) > 0:
		if id := s.random.IntN(len(s.orders)); !s.orders[id].garbled {
			s.place(id)
		}
	default:
		s.orders = append(s.orders, order{stream: stream, wanted: s.chance(85), garbled: s.chance(10)})
		s.place(len(s.orders) - 1)
	}
}

func (s *subscription) feeds() (feeds []scheduler.Feed, known bool) {
	if l := s.partitionOf(triggeredFlow).reader(); l != nil {
		return must(l.Feeds()), true
	}
	return nil, false
}

// remake deletes a user's stream and makes it again, if that takes no unread event with it.
func (s *subscription) remake(name string) {
	feeds, known := s.feeds()
	stream := s.streams[name]
	if name != "" && known && !s.busy() && !slices.ContainsFunc(feeds, func(feed scheduler.Feed) bool {
		return feed.Stream == name && (int(feed.After) != len(stream.messages) || stream.hasGoneBack(feed))
	}) {
		*stream = simStream{made: s.pass()}
	}
}

func (s *subscription) place(id int) {
	o := &s.orders[id]
	var takers []int
	for _, met := range s.settings {
		if slices.Contains(s.versions[met.version-1], o.stream) && (o.wanted && !met.disabled || o.garbled) {
			takers = append(takers, met.version)
		}
	}
	o.takers, o.must = append(o.takers, takers...), o.must || len(takers) == len(s.settings)
	switch {
	case o.garbled:
		s.publish(o.stream, "orders.placed", "", fmt.Sprint("order ", id))
	case id%2 == 0:
		s.publish(o.stream, "orders.placed", "", fmt.Sprintf(`{"id":%d,"wanted":%v,"key":%[1]d}`, id, o.wanted))
	default:
		s.publish(o.stream, "orders.placed", fmt.Sprint("order", id), fmt.Sprintf(`{"id":%d,"wanted":%v}`, id, o.wanted))
	}
}

func (*subscription) stop() {}

func (s *subscription) check(runs []*wire.Run, refused []wire.Refusal) {
	outcomes := map[int]int{}
	for _, run := range runs {
		input := decoded[struct{ ID, By int }](run.Input)
		o := s.orders[input.ID]
		expect(slices.Contains(o.takers, input.By), "version %d took the order %d: %+v", input.By, input.ID, o)
		outcomes[input.ID]++
		s.reach(remadeStream, run.Created.After(s.streams[o.stream].made) && !s.streams[o.stream].made.IsZero())
		s.reach(eventOfAnEarlierVersion, input.By < len(s.versions) && o.stream != "")
	}
	for _, refusal := range refused {
		var id int
		_, err := fmt.Sscanf(string(refusal.Data), `"order %d"`, &id)
		expect(err == nil && len(s.orders[id].takers) > 0, "an event was refused that the flow could use, or did not want: %+v", refusal)
		outcomes[id]++
		s.reach(refusedEvent, true)
	}
	live, reads := s.settings[0], s.ask(protocol.FlowPartition(triggeredFlow), &protocol.Query{Streams: triggeredFlow}).Streams
	for _, stream := range reads {
		expect(slices.Contains(s.versions[live.version-1], stream), "the stream %s is still read under %+v", stream, live)
	}
	for id, o := range s.orders {
		expect(outcomes[id] == 1 || outcomes[id] == 0 && !o.must, "the order %d was taken %d times: %+v", id, outcomes[id], o)
	}
}
