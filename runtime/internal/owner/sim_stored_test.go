package owner

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/braidflow/braid/internal/protocol"
)

var lasting = strings.Fields("partition ids runs queues outbox mailbox routing routes F/ S/ P/ L/ Z/ N/ M/")

// checkLeaks lets every retention pass. Only the flows and the counters may then be left.
func (w *world) checkLeaks() {
	w.now = w.now.Add(48 * time.Hour)
	w.drain()
	for _, p := range w.used {
		for more := true; more; {
			w.send(p, &protocol.Entry{Expire: w.now}, func(reply *protocol.Reply) { more = reply.Count > 0 })
			w.drain()
		}
	}
	w.now = w.now.Add(48 * time.Hour)
	w.drain()
	for _, p := range w.used {
		for _, key := range append(slices.Collect(maps.Keys(p.store.records)), p.store.index.Keys()...) {
			expect(slices.ContainsFunc(lasting, func(prefix string) bool { return strings.HasPrefix(key, prefix) }), "partition %d has leaked %q", p.number, key)
		}
		expect(w.ask(p.number, &protocol.Query{Stats: new(0)}).Stats.DeadLetters == 0, "partition %d counts dead letters that it does not have", p.number)
	}
}

// checkReplay applies each log to an empty store, in other batches and with other caches.
func (w *world) checkReplay() {
	for _, p := range w.used {
		replayed, whole := newSimStore(), len(p.log.entries)
		for position := 0; position < whole; position = int(replayed.head.Position) {
			l := &ledger{store: replayed, head: replayed.head}
			l.head.Epoch = uint64(whole)
			replayed.head = l.head
			l.Core = must(openCore(p.number, l, p.log))
			check(l.commit(context.Background(), must(l.apply(p.log.read(uint64(position), 1+w.random.IntN(pick(w, []int{3, 200})))))))
		}
		expect(slices.Equal(replayed.index.Keys(), p.store.index.Keys()), "a replay of partition %d gives another index", p.number)
		expect(len(replayed.records) == len(p.store.records), "a replay of partition %d gives other records", p.number)
		for key, value := range p.store.records {
			if !bytes.Equal(value, replayed.records[key]) {
				expect(false, "a replay of partition %d gives another %s:\n%s\n%s", p.number, key, readable(value), readable(replayed.records[key]))
			}
		}
	}
}

func readable(record []byte) string {
	var text strings.Builder
	must(msgp.UnmarshalAsJSON(&text, record))
	return text.String()
}
