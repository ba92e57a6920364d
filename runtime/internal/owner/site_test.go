package owner

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
	"go.uber.org/zap"

	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/internal/store/memstore"
	"github.com/braidflow/braid/scheduler"
)

// A site is a real NATS server and a store in memory, on which supervisors come and go.
type site struct {
	Config
	t *testing.T
}

func newSite(t *testing.T) *site {
	server, err := broker.StartServer(broker.ServerOptions{Dir: t.TempDir(), Listen: "127.0.0.1:0", Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	link, err := transport.Dial(server.URL(), "braid")
	require.NoError(t, err)
	t.Cleanup(link.Close)
	require.NoError(t, broker.CreateStreams(t.Context(), link, broker.StreamOptions{}))
	return &site{t: t, Config: Config{
		Link: link, Store: memstore.New(), Logger: zap.NewNop(), ID: "test", Alone: true,
		Retention: time.Hour, Margin: broker.Margin{Age: time.Hour, Bytes: 1 << 30},
	}}
}

// serve runs a supervisor for as long as work takes. It returns the fault that kept it from serving.
func (s *site) serve(work func()) error {
	ctx, stop := context.WithCancel(s.t.Context())
	defer stop()
	supervisor := New(s.Config)
	ended := make(chan error, 1)
	go func() { ended <- supervisor.Run(ctx) }()
	require.Eventually(s.t, func() bool { return supervisor.Settled() || len(ended) > 0 }, time.Minute, time.Millisecond)
	if len(ended) == 0 {
		work()
	}
	stop()
	return <-ended
}

func (s *site) mustServe(work func()) { require.NoError(s.t, s.serve(work)) }

func (s *site) log(partition int) *broker.Log {
	log, err := broker.OpenLog(s.t.Context(), s.Link, partition)
	require.NoError(s.t, err)
	return log
}

// post logs an entry that names no inbox for its reply.
func (s *site) post(partition int, entry *protocol.Entry) {
	_, err := s.log(partition).Append(s.t.Context(), entry)
	require.NoError(s.t, err)
}

// request sends an entry to the partition of the flow "f".
func (s *site) request(entry protocol.Entry) (*protocol.Reply, error) {
	return s.Link.Append(s.t.Context(), home, &entry)
}

func (s *site) mustRequest(entry protocol.Entry) *protocol.Reply {
	reply, err := s.request(entry)
	require.NoError(s.t, err)
	return reply
}

func (s *site) ask(query protocol.Query) *protocol.Answer {
	answer, err := s.Link.Ask(s.t.Context(), home, &query)
	require.NoError(s.t, err)
	return answer
}

// write changes the store while no supervisor runs.
func (s *site) write(partition int, changes scheduler.Changes) {
	state := s.Store.Partition(partition)
	head := must(state.Head(background))
	require.NoError(s.t, state.Commit(background, head, head, changes))
}

// rewrite edits the fields of the stored records under a prefix.
func (s *site) rewrite(partition int, prefix string, edit func(fields map[string]any)) {
	var changes scheduler.Changes
	for _, record := range s.state()[partition].contents.Put {
		if strings.HasPrefix(record.Key, prefix) {
			fields, _, err := msgp.ReadMapStrIntfBytes(record.Value, nil)
			require.NoError(s.t, err)
			edit(fields)
			changes.Put = append(changes.Put, scheduler.Pair{Key: record.Key, Value: must(msgp.AppendMapStrIntf(nil, fields))})
		}
	}
	require.NotEmpty(s.t, changes.Put)
	s.write(partition, changes)
}

type partitionState struct {
	logEnd   uint64
	head     store.Head
	contents scheduler.Changes
}

// state is all that the logs and the store hold.
func (s *site) state() (all [protocol.Partitions]partitionState) {
	for n := range all {
		all[n].logEnd = s.log(n).End()
		all[n].head, all[n].contents = s.Store.Partition(n).(*memstore.Partition).Snapshot()
	}
	return all
}

var home = protocol.FlowPartition("f")

// deployOf is the entry for a flow of one task.
func deployOf(flow string) protocol.Entry {
	source := []byte("{flow: " + flow + ", nodes: {a: {type: work}}}")
	encoded := must(must(load.Flows(source))[0].Encode())
	return protocol.Entry{Deploy: &protocol.Deploy{Flow: flow, Source: source, Plan: encoded}}
}

func startOf(flow string) protocol.Entry {
	return protocol.Entry{Starts: []protocol.Start{{Flow: flow, Run: protocol.NewRunID(flow)}}}
}
