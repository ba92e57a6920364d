package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.uber.org/zap"

	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/internal/store/pebblestore"
	"github.com/braidflow/braid/scheduler"
)

// A log names the store that it is used with: Redis, or the embedded one of a data folder.
// The store's heads name the log in turn.
const (
	redisName    = "redis"
	folderPrefix = "embedded-"
)

// folderName returns the name of the data folder's store, or nothing if it never had one.
func (e *Engine) folderName() (string, error) {
	if e.config.DataDir == "" {
		return "", nil
	}
	// It is in the name of an empty file, which a crash cannot leave half written.
	entries, err := os.ReadDir(e.config.DataDir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), folderPrefix) {
			return entry.Name(), nil
		}
	}
	return "", err
}

func (e *Engine) nameFolder() (string, error) {
	name, err := e.folderName()
	if name != "" || err != nil {
		return name, err
	}
	name = folderPrefix + strings.ToLower(rand.Text()[:10])
	return name, os.WriteFile(filepath.Join(e.config.DataDir, name), nil, 0o600)
}

func (e *Engine) openLogs(ctx context.Context) (logs broker.Logs, err error) {
	for n := range logs {
		if logs[n], err = broker.OpenLog(ctx, e.link, n); err != nil {
			break
		}
	}
	return logs, err
}

// refuseForeign refuses a store that another log has written, before anything in it is changed.
func (e *Engine) refuseForeign(ctx context.Context, logs broker.Logs) error {
	for n, log := range logs {
		head, err := e.store.Partition(n).Head(ctx)
		if id := broker.LogOf(head); err == nil && id != "" && id != log.ID() {
			err = log.Continues(ctx, head)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pair checks that the store and the log belong together, and moves an embedded store to Redis.
func (e *Engine) pair(ctx context.Context) error {
	c := &e.config
	logs, err := e.openLogs(ctx)
	if err == nil {
		err = e.refuseForeign(ctx, logs)
	}
	if err != nil {
		return err
	}
	folder, err := e.folderName()
	if err != nil {
		return err
	}
	switch paired, used := logs[0].Store(); {
	case paired == e.storeName:
		if !used && !c.usesFolder() && folder != "" {
			c.Logger.Warn("NATS and Redis are empty, and what the data folder holds is not used; `braid backup` and `braid restore` would move it", zap.String("folder", c.DataDir))
		}
		return nil
	case !used && (paired == redisName || c.Redis != ""):
	case paired == folder:
		if err := e.moveToRedis(ctx, logs); err != nil {
			return fmt.Errorf("cannot move the embedded store to Redis: %w", err)
		}
	default:
		return e.otherStore(paired)
	}
	return logs[0].SetStore(ctx, e.storeName)
}

func (e *Engine) otherStore(paired string) error {
	const change = "To change stores, use `braid backup` and `braid restore`; if that store is gone, `braid recover` rebuilds this one from the log"
	if paired == redisName {
		return fmt.Errorf("%w: the log is used with Redis, so give the same --redis as before. %s", broker.ErrWrongLog, change)
	}
	return fmt.Errorf("%w: the log is used with the embedded store of the data folder that holds the file %s, so give that --data and no --redis. "+
		"Several schedulers need Redis, and separate installations their own --namespace. %s", broker.ErrWrongLog, paired, change)
}

func (e *Engine) moveToRedis(ctx context.Context, logs broker.Logs) error {
	// Pebble's own lock keeps this from a store that is in use.
	embedded, err := pebblestore.Open(e.embeddedStoreDir(), e.config.Logger)
	if err != nil {
		return err
	}
	defer embedded.Close()
	for n, log := range logs {
		head, err := embedded.Partition(n).Head(ctx)
		if err == nil {
			err = log.Continues(ctx, head)
		}
		if err != nil {
			return err
		}
		fill := filler{ctx, e.store.Partition(n)}
		if err = fill.begin(); err == nil {
			_, err = embedded.Dump(ctx, n, fill.add)
		}
		if err == nil {
			err = fill.end(head)
		}
		if err != nil {
			return err
		}
	}
	e.config.Logger.Info("the embedded store has been copied to Redis, and is no longer used", zap.String("folder", e.embeddedStoreDir()))
	return nil
}

// A filler replaces what a partition holds. Until it ends, no owner accepts the partition.
type filler struct {
	ctx       context.Context
	partition store.Partition
}

var unfinished = store.Head{Mark: broker.Unfinished}

func (f filler) begin() error {
	if err := f.partition.Erase(f.ctx); err != nil {
		return err
	}
	return f.partition.Commit(f.ctx, store.Head{}, unfinished, scheduler.Changes{})
}

func (f filler) add(page scheduler.Changes) error {
	return f.partition.Commit(f.ctx, unfinished, unfinished, page)
}

func (f filler) end(head store.Head) error {
	if head == (store.Head{}) {
		return f.partition.Erase(f.ctx)
	}
	return f.partition.Commit(f.ctx, unfinished, head, scheduler.Changes{})
}
