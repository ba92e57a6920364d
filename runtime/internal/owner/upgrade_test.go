package owner

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/internal/store/memstore"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
	"github.com/braidflow/braid/scheduler/format1"
)

// leaveFormat1 leaves what the release with rules 1 would: on the last partition, a deploy that no longer compiles.
func (s *site) leaveFormat1(applied bool) {
	const last = protocol.Partitions - 1
	for n := range protocol.Partitions {
		s.post(n, &protocol.Entry{Own: &protocol.Own{Rules: 1, Seed: []byte("seed")}})
		s.passLog(n)
		head := must(msgp.AppendMapStrIntf(nil, map[string]any{"max": 512 << 10}))
		s.write(n, scheduler.Changes{Put: []scheduler.Pair{{Key: "partition", Value: head}}})
	}
	// It is not in the first batch.
	log := s.log(last)
	for range ledger.BatchEntries {
		log.Drop(&protocol.Entry{Tick: true})
	}
	s.post(last, &protocol.Entry{Deploy: &protocol.Deploy{
		Flow: "old", Source: []byte("{flow: old, nodes: {a: {needs: a}}}"), From: map[string]uint64{"": 0},
	}})
	if applied {
		s.passLog(last)
	}
}

// passLog moves a store's head to the end of its log.
func (s *site) passLog(partition int) {
	log, state := s.log(partition), s.Store.Partition(partition)
	head := must(state.Head(background))
	err := follow(s.t.Context(), log, log.End()-1, func(ctx context.Context, deliveries <-chan ledger.Delivery) error {
		last := <-deliveries
		return state.Commit(ctx, head, store.Head{Epoch: 1, Position: last.Seq, Mark: last.Mark}, scheduler.Changes{})
	})
	require.NoError(s.t, err)
}

func TestAnUpgradeThatOnePartitionCannotMakeTouchesNone(t *testing.T) {
	s := newSite(t)
	s.leaveFormat1(false)
	before := s.state()

	err := s.serve(func() {})
	require.ErrorIs(t, err, format1.ErrUnfaithful)
	require.ErrorContains(t, err, `partition 7: the log cannot be replayed faithfully: entry 514 deploys "old"`)
	require.ErrorIs(t, Recover(t.Context(), s.Config), format1.ErrUnfaithful)
	require.Equal(t, before, s.state())

	// The remedy: the earlier release applies the entry.
	s.passLog(protocol.Partitions - 1)
	s.mustServe(func() { s.mustRequest(deployOf("f")) })
}

func TestAnEmptyStoreIsNotRebuiltFromALogThatCannotBeReplayed(t *testing.T) {
	s := newSite(t)
	s.leaveFormat1(true)
	s.Store = memstore.New()
	before := s.state()
	require.ErrorIs(t, s.serve(func() {}), format1.ErrUnfaithful)
	require.Equal(t, before, s.state())
}

func TestAStoreOfLaterRulesIsRefusedBeforeAnythingIsLogged(t *testing.T) {
	s := newSite(t)
	s.mustServe(func() {})
	for n := range protocol.Partitions {
		s.rewrite(n, "partition", func(fields map[string]any) { fields["rules"] = scheduler.Version + 1 })
	}
	before := s.state()
	require.ErrorIs(t, s.serve(func() {}), scheduler.ErrLaterRelease)
	require.ErrorIs(t, Recover(t.Context(), s.Config), scheduler.ErrLaterRelease)
	require.Equal(t, before, s.state())
}

// neighbour returns another flow of the partition of "f".
func neighbour() string {
	for n := 0; ; n++ {
		if id := fmt.Sprint("g", n); protocol.FlowPartition(id) == home {
			return id
		}
	}
}

func TestAVersionWithAnUnusablePlanIsSetAsideAlone(t *testing.T) {
	for name, spoil := range map[string]func(*site){
		"missing": func(s *site) { s.write(home, scheduler.Changes{Delete: []string{"P/f/1"}}) },
		"unreadable": func(s *site) {
			s.rewrite(home, "P/f/1", func(fields map[string]any) {
				for name := range fields {
					fields[name] = []byte("no plan")
				}
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			other := neighbour()
			s.mustServe(func() {
				s.mustRequest(deployOf("f"))
				s.mustRequest(deployOf(other))
				s.mustRequest(startOf("f"))
			})
			spoil(s)
			for range 2 {
				s.mustServe(func() {
					s.requireRuns(other)
					require.ErrorContains(t, s.mustRequest(startOf("f")).Starts[0].Error, `version 1 of "f" is set aside`)
				})
			}
			s.mustServe(func() {
				require.Equal(t, 2, s.mustRequest(deployOf("f")).Deployed.Version)
				s.requireRuns("f")
			})
		})
	}
}

// requireRuns takes a new run of a flow to its end. Its task must be the only one handed out.
func (s *site) requireRuns(flow string) {
	run := s.mustRequest(startOf(flow)).Starts[0].Run
	claim := &protocol.Exchange{Worker: "w", Claims: []protocol.Claim{{Type: "work", Max: 10}}}
	tasks := s.mustRequest(protocol.Entry{Exchange: claim}).Exchange.Tasks
	require.Len(s.t, tasks, 1)
	s.mustRequest(protocol.Entry{Exchange: &protocol.Exchange{Worker: "w", Reports: []wire.Report{{Token: tasks[0].Token}}}})
	require.Equal(s.t, wire.Completed, s.ask(protocol.Query{Run: &protocol.RunQuery{ID: run}}).Run.Status)
}
