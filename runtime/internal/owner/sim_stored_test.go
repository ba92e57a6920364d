package owner

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/golden"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

var lasting = strings.Fields("partition settings ids runs queues outbox mailbox branches routing routes F/ S/ P/ L/ Z/ N/ M/")

// checkReusedID gives one id to two requests. The second must not pass for a repeat of the first.
func (w *world) checkReusedID() {
	p := w.used[0]
	w.send(p, &protocol.Entry{ID: "reused", Redrive: &wire.DeadFilter{Flow: "one"}}, nil)
	w.drain()
	w.send(p, &protocol.Entry{ID: "reused", Redrive: &wire.DeadFilter{Flow: "another"}}, func(reply *protocol.Reply) {
		expect(reply.Error != nil && reply.Error.Code == wire.KeyReused, "a request got the receipt of another")
	})
	w.drain()
}

// expire lets every retention pass.
func (w *world) expire() {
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
}

// checkLeaks expects only the flows and the counters to outlast retention.
func (w *world) checkLeaks() {
	w.expire()
	for _, p := range w.used {
		left := p.store.contents()
		for _, key := range append(keysOf(left.Put), left.Add...) {
			expect(slices.ContainsFunc(lasting, func(prefix string) bool { return strings.HasPrefix(key, prefix) }), "partition %d has leaked %q", p.number, key)
		}
		expect(w.ask(p.number, &protocol.Query{Stats: new(0)}).Stats.DeadLetters == 0, "partition %d counts dead letters that it does not have", p.number)
	}
}

// checkReplay applies each log to an empty store, in other batches and with other caches.
func (w *world) checkReplay() {
	for _, p := range w.used {
		replayed := &simStore{}
		for position := uint64(0); int(position) < len(p.log.entries); position = replayed.head().Position {
			l := must(ledger.Open(background, p.number, p.log, replayed))
			must(l.ApplyAndCommit(background, p.log.read(position, 1+w.random.IntN(pick(w, []int{3, 200})))))
		}
		want, got := p.store.contents(), replayed.contents()
		expect(slices.Equal(got.Add, want.Add), "a replay of partition %d gives another index", p.number)
		expect(slices.Equal(keysOf(got.Put), keysOf(want.Put)), "a replay of partition %d gives other records", p.number)
		for i, record := range want.Put {
			if other := got.Put[i].Value; !bytes.Equal(record.Value, other) {
				expect(false, "a replay of partition %d gives another %s:\n%s\n%s", p.number, record.Key, readable(record.Value), readable(other))
			}
		}
	}
}

func keysOf(records []scheduler.Pair) (keys []string) {
	for _, record := range records {
		keys = append(keys, record.Key)
	}
	return keys
}

func readable(record []byte) string {
	var text strings.Builder
	must(msgp.UnmarshalAsJSON(&text, record))
	return text.String()
}

func (w *world) logs() (logs []*golden.Log) {
	for _, p := range w.used {
		log := &golden.Log{Partition: p.number}
		for seq := range uint64(len(p.log.simArchive)) {
			log.Archive = append(log.Archive, p.log.simArchive[seq+1])
		}
		for _, stored := range p.log.entries {
			log.Entries = append(log.Entries, golden.Entry{Time: stored.Time, Entry: string(stored.data)})
		}
		logs = append(logs, log)
	}
	return logs
}
