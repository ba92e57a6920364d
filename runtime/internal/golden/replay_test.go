package golden

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/internal/store/memstore"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// A replay applies a log to a store of its own.
type replay struct {
	*testing.T
	log    *Log
	store  store.Store
	ledger *ledger.Ledger
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newReplay(t *testing.T, log *Log, from Store) *replay {
	r := &replay{T: t, log: log, store: memstore.New()}
	changes := scheduler.Changes{Add: from.Index}
	for key, value := range from.Records {
		changes.Put = append(changes.Put, scheduler.Pair{Key: key, Value: value})
	}
	partition := r.store.Partition(log.Partition)
	require.NoError(t, partition.Commit(t.Context(), store.Head{}, store.Head{Position: uint64(from.Position)}, changes))
	r.ledger = must(ledger.Open(t.Context(), log.Partition, r, partition))
	return r
}

func (r *replay) Archive(context.Context, []byte) (uint64, error) { return 0, errors.ErrUnsupported }

func (r *replay) Chunk(_ context.Context, seq uint64) ([]byte, error) {
	return r.log.Archive[seq-1], nil
}

// apply returns the outcome of the entry at an index.
func (r *replay) apply(index int) []byte {
	stored := r.log.Entries[index]
	logged := scheduler.Logged{Seq: uint64(index + 1), Time: stored.Time, Entry: &protocol.Entry{}}
	require.NoError(r, protocol.Unmarshal([]byte(stored.Entry), logged.Entry))
	batch := must(r.ledger.ApplyAndCommit(r.Context(), []ledger.Delivery{{Logged: logged}}))
	var effects []string
	for _, row := range batch.Rows {
		for _, e := range row.Effects {
			effects = append(effects, fmt.Sprintf("%d %s %s %s %d %s", e.Kind, e.Flow, e.Name, e.ID, e.Partition, e.Data))
		}
	}
	return must(json.Marshal(map[string]any{
		"reply": batch.Replies[0], "effects": effects, "revoked": batch.Revoked, "ended": batch.Ended,
	}))
}

func (r *replay) ask(query *protocol.Query) *protocol.Answer {
	return must(r.ledger.Query(query, func(string, string) bool { return true }))
}

// survey asks all that can be asked about the partition.
func (r *replay) survey() (reads []Read) {
	ask := func(query protocol.Query) *protocol.Answer {
		answer := r.ask(&query)
		reads = append(reads, Read{must(json.Marshal(query)), must(json.Marshal(answer))})
		return answer
	}
	for _, run := range ask(protocol.Query{Runs: &wire.RunFilter{}}).Runs {
		ask(protocol.Query{Run: &protocol.RunQuery{ID: run.ID}})
		ask(protocol.Query{Explain: run.ID})
		ask(protocol.Query{History: &wire.HistoryQuery{Run: run.ID}})
	}
	for _, flow := range ask(protocol.Query{Flows: true}).Flows {
		ask(protocol.Query{Flow: &protocol.FlowQuery{Flow: flow.Flow}})
	}
	ask(protocol.Query{Inbox: &wire.InboxFilter{}})
	ask(protocol.Query{Dead: &wire.DeadFilter{}})
	ask(protocol.Query{Refusals: &wire.RefusalFilter{}})
	ask(protocol.Query{Stats: new(5)})
	return reads
}

func (r *replay) dump() Store {
	dumped := Store{Records: map[string][]byte{}}
	head := must(r.store.Dump(r.Context(), r.log.Partition, func(page scheduler.Changes) error {
		for _, pair := range page.Put {
			dumped.Records[pair.Key] = pair.Value
		}
		dumped.Index = append(dumped.Index, page.Add...)
		return nil
	}))
	dumped.Position = int(head.Position)
	return dumped
}
