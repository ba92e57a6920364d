package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/internal/store/memstore"
	"github.com/braidflow/braid/runtime/internal/store/pebblestore"
	"github.com/braidflow/braid/runtime/internal/store/redisstore"
	"github.com/braidflow/braid/scheduler"
)

func openRedis(t *testing.T, url string) store.Store {
	s, err := redisstore.Open(t.Context(), redisstore.Options{URL: url, Namespace: "braid", Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func TestConformance(t *testing.T) {
	t.Parallel()
	stores := map[string]func(t *testing.T) store.Store{
		"pebble": func(t *testing.T) store.Store {
			s, err := pebblestore.Open(t.TempDir(), zap.NewNop())
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, s.Close()) })
			return s
		},
		"memory":  func(*testing.T) store.Store { return memstore.New() },
		"redis":   func(t *testing.T) store.Store { return openRedis(t, testbed.StartRedis(t).URL) },
		"cluster": func(t *testing.T) store.Store { return openRedis(t, testbed.StartRedisCluster(t)[0].URL) },
	}
	for name, open := range stores {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := open(t)
			require.NoError(t, s.Room(t.Context()))
			// Each has its own partition, so a leak between partitions fails those that follow.
			t.Run("agrees with a model", func(t *testing.T) { agreesWithModel(t, s.Partition(1)) })
			t.Run("finds keys among many removed ones", func(t *testing.T) { scansAfterRemovals(t, s.Partition(3)) })
			t.Run("fences", func(t *testing.T) { fences(t, s.Partition(0)) })
			t.Run("lets one of many racers win", func(t *testing.T) { race(t, s.Partition(2)) })
			t.Run("dumps one moment of a large partition", func(t *testing.T) { dumps(t, s, 7) })
			saved, err := s.Saved(t.Context())
			require.NoError(t, err)
			require.Equal(t, name == "memory", saved.IsZero())
		})
	}
}

func at(position uint64) store.Head {
	if position == 0 {
		return store.Head{}
	}
	return store.Head{Epoch: 1<<63 + 1, Position: position, Mark: "a \"mark\""}
}

func put(key, value string) scheduler.Changes {
	return scheduler.Changes{Put: []scheduler.Pair{{Key: key, Value: []byte(value)}}, Add: []string{key}}
}

var everything = scheduler.Range{To: "\xff\xff\xff", Limit: 1 << 20}

func requireHolds(t *testing.T, p store.Partition, head store.Head, key string, value []byte, index ...string) {
	t.Helper()
	found, err := p.Head(t.Context())
	require.NoError(t, err)
	require.Equal(t, head, found)
	values, err := p.Get(t.Context(), []string{key})
	require.NoError(t, err)
	require.Equal(t, [][]byte{value}, values)
	keys, err := p.Scan(t.Context(), everything)
	require.NoError(t, err)
	require.ElementsMatch(t, index, keys)
}

func fences(t *testing.T, p store.Partition) {
	requireHolds(t, p, at(0), "a", nil)
	require.NoError(t, p.Commit(t.Context(), at(0), at(1), put("a", "1")))
	otherEpoch, otherMark := at(1), at(1)
	otherEpoch.Epoch, otherMark.Mark = 2, "other"
	for _, from := range []store.Head{at(0), at(2), otherEpoch, otherMark} {
		require.ErrorIs(t, p.Commit(t.Context(), from, at(3), put("a", "2")), store.ErrFenced)
	}
	requireHolds(t, p, at(1), "a", []byte("1"), "a")
	require.NoError(t, p.Erase(t.Context()))
	require.ErrorIs(t, p.Commit(t.Context(), at(1), at(2), put("a", "2")), store.ErrFenced)
	requireHolds(t, p, at(0), "a", nil)
}

func race(t *testing.T, p store.Partition) {
	var racers sync.WaitGroup
	var wins, winner atomic.Uint64
	for n := range uint64(16) {
		racers.Go(func() {
			if p.Commit(t.Context(), at(0), at(n+1), put(fmt.Sprint(n+1), "won")) == nil {
				wins.Add(1)
				winner.Store(n + 1)
			}
		})
	}
	racers.Wait()
	require.EqualValues(t, 1, wins.Load())
	key := fmt.Sprint(winner.Load())
	requireHolds(t, p, at(winner.Load()), key, []byte("won"), key)
}

func agreesWithModel(t *testing.T, p store.Partition) {
	var keys []string
	for _, first := range []string{"\x00", "(", "+", "-", "[", "a", "é", "\xff"} {
		keys = append(keys, first, first+"\x00", first+"/", first+"\xff")
	}
	slices.Sort(keys)
	random, records := rand.New(rand.NewPCG(1, 2)), make([][]byte, len(keys))
	for position := range uint64(200) {
		var changes scheduler.Changes
		for _, i := range random.Perm(len(keys))[:random.IntN(6)] {
			if records[i] = nil; random.IntN(3) == 0 {
				changes.Delete, changes.Remove = append(changes.Delete, keys[i]), append(changes.Remove, keys[i])
				continue
			}
			records[i] = fmt.Appendf(nil, "\x00\xff\r\n%d", random.Uint64())
			changes.Put, changes.Add = append(changes.Put, scheduler.Pair{Key: keys[i], Value: records[i]}), append(changes.Add, keys[i])
		}
		require.NoError(t, p.Commit(t.Context(), at(position), at(position+1), changes))
		values, err := p.Get(t.Context(), keys)
		require.NoError(t, err)
		require.Equal(t, records, values)

		from := random.IntN(len(keys) - 1)
		to := from + 1 + random.IntN(len(keys)-1-from)
		span := scheduler.Range{From: keys[from], To: keys[to], Limit: 1 + random.IntN(10), Reverse: random.IntN(2) == 0}
		var want []string
		for i := from; i < to; i++ {
			if records[i] != nil {
				want = append(want, keys[i])
			}
		}
		requireScan(t, p, span, want)
	}
}

func scansAfterRemovals(t *testing.T, p store.Partition) {
	const size = 500
	key := func(n int) string { return fmt.Sprintf("%04d", n) }
	random, present := rand.New(rand.NewPCG(3, 4)), make([]bool, size)
	for position := range uint64(300) {
		var changes scheduler.Changes
		from, adds := random.IntN(size), random.IntN(2) == 0
		for n := from; n < min(size, from+1+random.IntN(4)*random.IntN(200)); n++ {
			if present[n] = adds && (n == from || random.IntN(50) == 0); present[n] {
				changes.Add = append(changes.Add, key(n))
			} else {
				changes.Remove = append(changes.Remove, key(n))
			}
		}
		require.NoError(t, p.Commit(t.Context(), at(position), at(position+1), changes))
		for range 5 {
			from := random.IntN(size)
			to := from + 1 + random.IntN(size-from)
			span := scheduler.Range{From: key(from), To: key(to), Limit: 1 + random.IntN(3), Reverse: random.IntN(4) == 0}
			var want []string
			for n := from; n < to; n++ {
				if present[n] {
					want = append(want, key(n))
				}
			}
			requireScan(t, p, span, want)
		}
	}
}

// requireScan takes all the keys that are in the range, in rising order.
func requireScan(t *testing.T, p store.Partition, span scheduler.Range, want []string) {
	t.Helper()
	if span.Reverse {
		slices.Reverse(want)
	}
	found, err := p.Scan(t.Context(), span)
	require.NoError(t, err)
	require.True(t, slices.Equal(want[:min(len(want), span.Limit)], found), "%+v gave %q of %q", span, found, want)
}

func dumps(t *testing.T, s store.Store, n int) {
	// That is more than one call of Lua can unpack.
	var all scheduler.Changes
	for i := range 10_000 {
		key := fmt.Sprintf("key%05d", i)
		all.Put, all.Add = append(all.Put, scheduler.Pair{Key: key, Value: fmt.Appendf(nil, "%100d", i)}), append(all.Add, key)
	}
	require.NoError(t, s.Partition(n).Commit(t.Context(), at(0), at(1), all))
	records, index := map[string][]byte{}, []string(nil)
	wipe := sync.OnceValue(func() error {
		return s.Partition(n).Commit(t.Context(), at(1), at(2), scheduler.Changes{Delete: all.Add, Remove: all.Add})
	})
	head, err := s.Dump(t.Context(), n, func(page scheduler.Changes) error {
		for _, pair := range page.Put {
			records[pair.Key] = pair.Value
		}
		index = append(index, page.Add...)
		return wipe()
	})
	require.NoError(t, err)
	require.Equal(t, at(1), head)
	require.Equal(t, all.Add, index)
	require.Len(t, records, len(all.Put))
	for _, pair := range all.Put {
		require.Equal(t, pair.Value, records[pair.Key])
	}
	requireHolds(t, s.Partition(n), at(2), all.Add[0], nil)
}

func TestRedisPartitionThatLostOneKeyCountsAsEmpty(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	s := openRedis(t, server.URL)
	for n, lost := range []string{"head", "records", "index"} {
		p := s.Partition(n)
		require.NoError(t, p.Commit(t.Context(), at(0), at(1), put("a", "1")))
		require.EqualValues(t, 1, server.Client().Del(t.Context(), fmt.Sprintf("braid:{braid:%d}:%s", n, lost)).Val())
		require.ErrorIs(t, p.Commit(t.Context(), at(1), at(2), put("b", "2")), store.ErrFenced)
		require.NoError(t, p.Commit(t.Context(), at(0), at(1), put("c", "3")))
		requireHolds(t, p, at(1), "a", nil, "c")
	}
}

func TestHeadOfALaterFormatIsRefused(t *testing.T) {
	_, err := store.ParseHead(fmt.Sprint(store.Format+1, " anything"))
	require.ErrorIs(t, err, scheduler.ErrLaterRelease)
}
