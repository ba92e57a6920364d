package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/filestore"
	"github.com/braidflow/braid/scheduler"
)

// Backup writes a copy of the installation that config names, which may be running. The copy holds all that was
// acknowledged before the call. A process that has the data folder open must have set ServeBackups.
func Backup(ctx context.Context, config Config, to io.Writer) error {
	if err := config.requireFolder(); err != nil {
		return err
	}
	err := maintain(ctx, config, func(e *Engine) error { return e.Backup(ctx, to) })
	if errors.Is(err, errFolderInUse) {
		return fetchBackup(ctx, config.DataDir, to)
	}
	return err
}

// Backup is the function of that name for a running engine.
func (e *Engine) Backup(ctx context.Context, to io.Writer) error {
	if e.store == nil {
		return errors.New("a process with no scheduler has no store to back up")
	}
	logs, err := e.openLogs(ctx)
	if errors.Is(err, broker.ErrWrongLog) {
		return fmt.Errorf("there is nothing to back up: the NATS server has no log of the namespace %q", e.Link().Namespace)
	} else if err != nil {
		return err
	}
	if paired, _ := logs[0].Store(); paired != e.storeName {
		return e.otherStore(paired)
	}
	return writeBackup(to, e.Link().Namespace, func(write func(piece) error) error {
		return broker.Hold(ctx, e.link, (&saving{Engine: e, logs: logs, write: write}).saveAll)
	})
}

type saving struct {
	*Engine
	logs  broker.Logs
	write func(piece) error
	// positions are those of the store's copy.
	positions [protocol.Partitions]uint64
}

// saveAll copies each part before those that it refers to or is continued by, which meanwhile only grow.
func (s *saving) saveAll(ctx context.Context) error {
	steps := []func(context.Context) error{s.saveStore, s.saveCuts, s.saveStreams, s.checkLogs, s.saveFiles}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// saveStore needs no one moment for all partitions: each is whole at its place in its log, which supplies the rest.
func (s *saving) saveStore(ctx context.Context) error {
	for n := range protocol.Partitions {
		head, err := s.store.Dump(ctx, n, func(page scheduler.Changes) error {
			return s.write(piece{Partition: n, Put: page.Put, Add: page.Add})
		})
		if err == nil {
			err = s.write(piece{Partition: n, Head: head, Last: true})
		}
		if err != nil {
			return fmt.Errorf("cannot copy partition %d: %w", n, err)
		}
		s.positions[n] = head.Position
	}
	return nil
}

func (s *saving) saveCuts(ctx context.Context) error {
	cuts, err := s.logs.Cuts(ctx)
	if err != nil {
		return err
	}
	return s.write(piece{Cuts: cuts})
}

func (s *saving) saveStreams(ctx context.Context) error {
	describe := func(snapshot *broker.Snapshot) error {
		described, err := json.Marshal(snapshot)
		return errors.Join(err, s.write(piece{Stream: described}))
	}
	add := func(chunk []byte) error { return s.write(piece{Chunk: chunk}) }
	for _, name := range broker.StreamNames(s.Link().Namespace) {
		if err := broker.SaveStream(ctx, s.link, name, describe, add); err != nil {
			return fmt.Errorf("cannot copy the stream %s: %w", name, err)
		}
	}
	return nil
}

// checkLogs finds a store that had gone back too far, and a trim that the hold did not stop.
func (s *saving) checkLogs(ctx context.Context) error {
	logs, err := s.openLogs(ctx)
	if err != nil {
		return err
	}
	for n, log := range logs {
		if log.Begin() > s.positions[n]+1 {
			const format = "partition %d of the store was at entry %d, and the log no longer holds what follows"
			return fmt.Errorf(format, n, s.positions[n])
		}
	}
	return nil
}

// saveFiles leaves out the other objects: large records came whole with the store.
func (s *saving) saveFiles(ctx context.Context) error {
	for object, err := range s.blobs.List(ctx, filestore.Prefix) {
		if err != nil {
			return err
		}
		data, err := s.blobs.Get(ctx, object.Name)
		switch {
		case errors.Is(err, blob.ErrMissing):
			continue // nothing needed it any more
		case blob.Lost(err):
			s.config.Logger.Warn("a part of a file is left out of the backup", zap.Error(err))
			continue
		case err != nil:
			return err
		}
		if err := s.write(piece{Object: object.Name, Data: data}); err != nil {
			return err
		}
	}
	return nil
}
