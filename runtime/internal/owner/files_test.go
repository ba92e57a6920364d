package owner

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/internal/compile"
	"github.com/braidflow/braid/runtime/internal/store/memstore"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

func (s *site) clientWith(flow string) *client.Client {
	stop, err := compile.Serve(s.Link, load.Flows, s.Logger)
	require.NoError(s.t, err)
	defer stop()
	c := client.New((*link.Link)(s.Link))
	_, err = c.Deploy(s.t.Context(), []byte(flow))
	require.NoError(s.t, err)
	return c
}

func heldFiles(ctx context.Context, config Config) (ids []string, err error) {
	err = New(config).showHolders(ctx, func(data []byte) { ids = append(ids, jsonvalue.FileIDs(data)...) })
	return ids, err
}

func TestArchivedRunsAndRefusedEventsHoldTheirFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	require.NoError(t, s.serve(func() {
		c := s.clientWith(`{flow: f, triggers: [{event: e}], inputs: {file: {type: object, required: true}},
			nodes: {a: {type: set, with: 1}}}`)
		archived, refused := wire.File{ID: rand.Text()}, wire.File{ID: rand.Text()}
		_, err := c.Start(t.Context(), client.Start{Flow: "f", Input: map[string]any{"file": archived}})
		require.NoError(t, err)
		require.NoError(t, c.Emit(t.Context(), "e", map[string]any{"other": refused}))
		c.CatchUp(t.Context())
		require.Eventually(t, func() bool {
			_, contents := s.Store.Partition(protocol.FlowPartition("f")).(*memstore.Partition).Snapshot()
			return slices.ContainsFunc(contents.Add, func(key string) bool { return strings.HasPrefix(key, "a/") })
		}, time.Minute, time.Millisecond, "the run is archived")

		ids, err := heldFiles(t.Context(), s.Config)
		require.NoError(t, err)
		require.Subset(t, ids, []string{archived.ID, refused.ID})

		behind := s.Config
		behind.Store = memstore.New()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = heldFiles(ctx, behind)
		require.Error(t, err, "a store that is behind the log says nothing of what is held")
	}))
}

func TestEventsThatWaitForRoomHoldTheirFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	_, err := s.Link.JetStream.CreateStream(t.Context(), jetstream.StreamConfig{Name: "OWN", Subjects: []string{"own"}})
	require.NoError(t, err)
	require.NoError(t, s.serve(func() {
		s.clientWith(`{flow: f, triggers: [{event: e}, {event: own, stream: OWN}], nodes: {a: {type: set, with: 1}}}`)
	}))
	s.Room = func() error { return errors.New("the disk is full") }
	require.NoError(t, s.serve(func() {
		require.Eventually(t, func() bool { return s.Link.TroubleEverywhere() != nil }, time.Minute, time.Millisecond)
		var waiting []string
		for _, subject := range []string{"braid.events.e", "own"} {
			file := wire.File{ID: rand.Text()}
			waiting = append(waiting, file.ID)
			_, err := s.Link.JetStream.Publish(t.Context(), subject, protocol.MustMarshal(file))
			require.NoError(t, err)
		}
		ids, err := heldFiles(t.Context(), s.Config)
		require.NoError(t, err)
		require.ElementsMatch(t, waiting, ids)
	}))
}
