package offload

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/internal/store"
)

// A store may go back to any state that the log can continue, and would then need objects that it has let go.
// So a sweep only writes them on a list, named by its time. They go once the log begins after that time.

const keysPerRead = 256

func listsOf(partition int) string { return fmt.Sprintf("unused/%d/", partition) }

// Sweep implements store.Sweeper.
func (s *Store) Sweep(ctx context.Context, n int, window store.Window) error {
	unused, err := s.unused(ctx, n)
	if err != nil {
		return err
	}
	begins, now, err := window(ctx)
	if err != nil {
		return err
	}
	for list, err := range s.objects.List(ctx, listsOf(n)) {
		if err == nil {
			err = s.review(ctx, list.Name, begins, unused)
		}
		if err != nil {
			return err
		}
	}
	if len(unused) == 0 {
		return nil
	}
	names := strings.Join(slices.Collect(maps.Keys(unused)), "\n")
	return s.objects.Put(ctx, listsOf(n)+strconv.FormatInt(now.UnixNano(), 10), []byte(names))
}

// review takes a list's objects out of unused, and deletes them if the list is older than the log.
func (s *Store) review(ctx context.Context, list string, logBegins time.Time, unused map[string]bool) error {
	names, err := s.objects.Get(ctx, list)
	if blob.Lost(err) {
		return s.objects.Delete(ctx, list) // its objects go on a new one
	} else if err != nil {
		return err
	}
	made, err := strconv.ParseInt(path.Base(list), 10, 64)
	due := err == nil && time.Unix(0, made).Before(logBegins)
	group, deleting := newGroup(ctx)
	for name := range strings.FieldsSeq(string(names)) {
		if due && unused[name] {
			group.Go(func() error { return s.objects.Delete(deleting, name) })
		}
		delete(unused, name)
	}
	if err := group.Wait(); err != nil || !due {
		return err
	}
	return s.objects.Delete(ctx, list)
}

// unused returns the objects that no record points to, and that no commit in progress will point to.
func (s *Store) unused(ctx context.Context, n int) (map[string]bool, error) {
	stored := s.Store.Partition(n)
	head, err := stored.Head(ctx)
	if err != nil {
		return nil, err
	}
	unused := map[string]bool{}
	var keys []string
	for object, err := range s.objects.List(ctx, recordsOf(n)) {
		if err != nil {
			return nil, err
		}
		from, ok := originOf(n, object.Name)
		if pending := from.epoch == head.Epoch && from.position >= head.Position; ok && !pending {
			unused[object.Name] = true
			keys = append(keys, from.key)
		}
	}
	for page := range slices.Chunk(keys, keysPerRead) {
		records, err := stored.Get(ctx, page)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			if name, ok := pointee(record); ok {
				delete(unused, name)
			}
		}
	}
	// What a store has said is worth nothing if it was catching up, went back, or changed hands meanwhile.
	after, err := stored.Head(ctx)
	if err != nil || !isCaughtUp(head) || after.Epoch != head.Epoch || after.Position < head.Position {
		return nil, err
	}
	return unused, nil
}

func isCaughtUp(head store.Head) bool { return head.Epoch > 0 && head.Position >= head.Epoch }
