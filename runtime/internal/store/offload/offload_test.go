package offload_test

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/internal/store/memstore"
	"github.com/braidflow/braid/runtime/internal/store/offload"
	"github.com/braidflow/braid/scheduler"
)

// A rig is partition 0 of a store, whose log's clock the test sets.
type rig struct {
	*offload.Store
	t       *testing.T
	inner   store.Store
	objects blob.Store
	head    store.Head
}

func newRig(t *testing.T) *rig {
	objects, err := blob.OpenFolder(t.TempDir())
	require.NoError(t, err)
	inner := memstore.New()
	return &rig{Store: offload.New(inner, objects, zap.NewNop()), t: t, inner: inner, objects: objects}
}

func large(fill string) []byte { return bytes.Repeat([]byte(fill), offload.Threshold+1) }

func put(key string, value []byte) scheduler.Changes {
	return scheduler.Changes{Put: []scheduler.Pair{{Key: key, Value: value}}}
}

func (r *rig) commit(changes scheduler.Changes) {
	next := store.Head{Epoch: 1, Position: r.head.Position + 1}
	require.NoError(r.t, r.Partition(0).Commit(r.t.Context(), r.head, next, changes))
	r.head = next
}

func (r *rig) get(from store.Store, key string) []byte {
	records, err := from.Partition(0).Get(r.t.Context(), []string{key})
	require.NoError(r.t, err)
	return records[0]
}

func (r *rig) sweep(logBegins, now int64) {
	window := func(context.Context) (time.Time, time.Time, error) {
		return time.Unix(logBegins, 0), time.Unix(now, 0), nil
	}
	require.NoError(r.t, r.Sweep(r.t.Context(), 0, window))
}

func (r *rig) names(prefix string) (names []string) {
	for object, err := range r.objects.List(r.t.Context(), prefix) {
		require.NoError(r.t, err)
		names = append(names, object.Name)
	}
	return names
}

func TestLargeRecordsComeBackWholeAndStayOutOfTheStore(t *testing.T) {
	r := newRig(t)
	r.commit(put("first", large("a")))
	want := map[string][]byte{
		"first": large("a"), "small": []byte("x"), "like a pointer": r.get(r.inner, "first"),
		strings.Repeat("long/", 80): large("b"), "more than a page of a dump": bytes.Repeat(large("c"), 130),
	}
	for key, value := range want {
		r.commit(put(key, value))
	}
	r.commit(scheduler.Changes{})
	r.sweep(0, 1)
	r.sweep(2, 3)
	for key, value := range want {
		require.True(t, bytes.Equal(value, r.get(r, key)), key)
		require.Less(t, len(r.get(r.inner, key)), 1000)
	}
	dumped := map[string][]byte{}
	_, err := r.Dump(t.Context(), 0, func(page scheduler.Changes) error {
		for _, pair := range page.Put {
			dumped[pair.Key] = pair.Value
		}
		return nil
	})
	require.NoError(t, err)
	require.Equal(t, want, dumped)
}

func TestAnObjectStaysWhileTheStoreCouldGoBackToIt(t *testing.T) {
	r := newRig(t)
	r.commit(put("replaced", large("a")))
	r.commit(put("deleted", large("b")))
	r.commit(put("replaced", large("c")))
	r.commit(scheduler.Changes{Delete: []string{"deleted"}})
	fenced := r.Partition(0).Commit(t.Context(), store.Head{}, store.Head{Epoch: 9, Position: 9}, put("orphan", large("d")))
	require.ErrorIs(t, fenced, store.ErrFenced)
	r.sweep(5, 10)
	r.sweep(10, 20)
	require.Len(t, r.names("records/"), 4)
	require.Len(t, r.names("unused/"), 1)
	r.sweep(11, 30)
	require.Len(t, r.names(""), 1)
	require.Equal(t, large("c"), r.get(r, "replaced"))
}

func TestASweepSparesACommitInProgress(t *testing.T) {
	r := newRig(t)
	r.commit(scheduler.Changes{})
	// To a sweep, a refused commit of this term looks like one that has yet to reach the store.
	err := r.Partition(0).Commit(t.Context(), store.Head{}, store.Head{Epoch: 1, Position: 2}, put("next", large("a")))
	require.ErrorIs(t, err, store.ErrFenced)
	r.sweep(0, 1)
	r.sweep(2, 3)
	require.Len(t, r.names("records/"), 1)
}

func TestALostObjectIsADamagedRecordThatNamesIt(t *testing.T) {
	r := newRig(t)
	r.commit(put("value", large("a")))
	name := r.names("")[0]
	require.NoError(t, r.objects.Delete(t.Context(), name))
	_, lost := r.objects.Get(t.Context(), name)
	require.Equal(t, scheduler.LostRecord(lost), r.get(r, "value"))
}
