package owner

import (
	"fmt"
	"hash/crc32"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/scheduler"
)

type simStream struct {
	messages []broker.Message
	made     time.Time
}

// hasGoneBack reports whether a feed's place is one in an earlier stream of this name.
func (s *simStream) hasGoneBack(feed scheduler.Feed) bool {
	return feed.After > 0 && feed.Stored.Before(s.made)
}

// publish gives the id as NATS does, or in either form of CloudEvents.
func (w *world) publish(stream, name, id, data string) {
	s := w.streams[stream]
	msg := broker.Message{Subject: name, Sequence: uint64(len(s.messages) + 1), Time: w.pass()}
	switch {
	case id == "":
	case crc32.ChecksumIEEE([]byte(id))%2 == 0:
		msg.Header = nats.Header{nats.MsgIdHdr: {id}}
	case w.chance(50):
		msg.Header = nats.Header{"ce-source": {"shop"}, "ce-id": {id}}
	default:
		data = fmt.Sprintf(`{"specversion":"1.0","source":"shop","id":%q,"data":%s}`, id, data)
	}
	msg.Data = []byte(data)
	s.messages = append(s.messages, msg)
}

func (w *world) emit(name, id, data string) { w.publish("", name, id, data) }

// streamEnds is what a client reads before it changes a flow.
func (w *world) streamEnds(streams ...string) map[string]uint64 {
	ends := map[string]uint64{}
	for _, name := range append(streams, "") {
		ends[name] = uint64(len(w.streams[name].messages))
	}
	return ends
}

// route has each router log a few events. A router may begin again at any time, and an entry may be logged twice.
func (o *simOwner) route() (progress bool) {
	if epoch := o.ledger.Routing(); o.routing != epoch || o.fault(10) {
		o.routing, o.routers = epoch, nil
		for _, feed := range must(o.ledger.Feeds()) {
			o.routers = append(o.routers, &router{owner: &owner{link: &transport.Link{}}, Feed: feed})
		}
	}
	for _, r := range o.routers {
		stream, batch := o.streams[r.Stream], &protocol.Events{Epoch: o.routing, Stream: r.Stream}
		switch {
		case stream.hasGoneBack(r.Feed):
			batch.Stored, batch.Rewind = r.Stored, true
		case int(r.After) == len(stream.messages):
			continue
		default:
			unread := stream.messages[r.After:]
			more := make(chan broker.Message, 3)
			for _, msg := range unread[1:min(len(unread), 1+o.random.IntN(4))] {
				more <- msg
			}
			check(r.fill(background, nil, batch, unread[0], more))
			r.After, r.Stored = batch.Through, batch.Stored
		}
		if o.append(&protocol.Entry{Events: batch}); o.fault(10) {
			o.append(&protocol.Entry{Events: batch})
		}
		progress = true
	}
	return progress
}
