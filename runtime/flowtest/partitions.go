package flowtest

import (
	"context"
	"math"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/rawlog"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/runtime/internal/store/memstore"
	"github.com/braidflow/braid/scheduler"
)

// A partition is a ledger over a store in memory. Its log is not kept.
type partition struct {
	number   int
	ledger   *ledger.Ledger
	store    memstore.Partition
	archive  memstore.Archive
	finished []scheduler.Finished
}

func init() {
	rawlog.Of = func(engine any) rawlog.Access {
		e := engine.(*Engine)
		return rawlog.Access{Append: e.append, Ask: e.ask, Stored: e.stored}
	}
}

// restart forgets all that is not in the store.
func (p *partition) restart() {
	p.ledger = must(ledger.Open(context.Background(), p.number, p.archive, &p.store))
}

// append applies an entry, and all that follows from it at the present time.
func (e *Engine) append(partition int, entry *protocol.Entry) (*protocol.Reply, error) {
	reply := e.apply(partition, entry)
	e.settle()
	if reply != nil && reply.Error != nil {
		return nil, reply.Error
	}
	return reply, nil
}

func (e *Engine) ask(partition int, query *protocol.Query) (*protocol.Answer, error) {
	served := func(string, string) bool { return !e.offline }
	answer := must(e.partitions[partition].ledger.Query(query, served))
	if answer.Error != nil {
		return &protocol.Answer{}, answer.Error
	}
	return answer, nil
}

func (e *Engine) apply(n int, entry *protocol.Entry) *protocol.Reply {
	p := e.partitions[n]
	if e.config.Forgetful {
		p.restart()
	}
	logged := scheduler.Logged{Seq: p.ledger.Head().Position + 1, Time: e.now, Entry: entry}
	batch := must(p.ledger.ApplyAndCommit(context.Background(), []ledger.Delivery{{Logged: logged}}))
	for _, row := range batch.Rows {
		e.effects = append(e.effects, row.Effects...)
		p.finished = append(p.finished, row.Finished...)
	}
	for _, queue := range batch.Ready {
		if !slices.Contains(e.backlog[n], queue.Type) {
			e.backlog[n] = append(e.backlog[n], queue.Type)
		}
	}
	for _, token := range batch.Revoked[workerName] {
		e.forget(token)
	}
	return batch.Replies[0]
}

// Archive moves the completed and cancelled runs out of the store, as a server does soon after they end.
func (e *Engine) Archive() {
	for n, p := range e.partitions {
		chunks, _, err := p.ledger.PackChunks(p.finished, math.MaxInt)
		p.finished = nil
		for _, chunk := range must(chunks, err) {
			e.apply(n, must(chunk.Store(context.Background(), p.archive)))
		}
	}
}

// must is for what cannot fail on a store in memory.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (e *Engine) stored() (size int) {
	for _, p := range e.partitions {
		_, contents := p.store.Snapshot()
		for _, record := range contents.Put {
			size += len(record.Value)
		}
	}
	return size
}
