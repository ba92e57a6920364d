// Package filestore keeps files in a blob store, serves them to package files, and sweeps those that nothing needs.
// A file is its chunks and a manifest, which is written last and deleted first.
package filestore

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	// Prefix begins the names of all files' objects.
	Prefix = "files/"
	// deletions is how many objects are deleted at once.
	deletions = 8
)

func folderOf(id string) string   { return Prefix + id + "/" }
func manifestOf(id string) string { return folderOf(id) + "manifest" }
func nameOf(chunk protocol.Chunk) string {
	return folderOf(chunk.File) + strconv.FormatInt(chunk.Index, 10)
}

// A Store keeps no state of its own, so any process can go on with what another began.
type Store struct {
	Blobs blob.Store
	// Room, if set, says why the disk can take no more.
	Room func() error
}

func (s Store) put(ctx context.Context, chunk protocol.Chunk, sealed []byte) error {
	if _, ok := chunk.Unseal(sealed); !ok {
		return errors.New("a chunk was damaged on its way")
	}
	return s.write(ctx, nameOf(chunk), sealed)
}

func (s Store) write(ctx context.Context, name string, data []byte) error {
	if s.Room != nil {
		if err := s.Room(); err != nil {
			return wire.Errorf(wire.Unavailable, "%v", err)
		}
	}
	return s.Blobs.Put(ctx, name, data)
}

func (s Store) get(ctx context.Context, chunk protocol.Chunk) ([]byte, error) {
	sealed, err := s.Blobs.Get(ctx, nameOf(chunk))
	if blob.Lost(err) {
		return nil, wire.Errorf(wire.Internal, "its bytes from %d on are lost: %v", chunk.Index*protocol.ChunkSize, err)
	}
	return sealed, err
}

func (s Store) finish(ctx context.Context, file *wire.File) error {
	names, err := s.objects(ctx, file.ID)
	if err != nil {
		return err
	}
	for index := range protocol.Chunks(file.Size) {
		if _, found := slices.BinarySearch(names, nameOf(protocol.Chunk{File: file.ID, Index: index})); !found {
			return wire.Errorf(wire.Conflict, "its first bytes were removed, as those of an upload that had stalled")
		}
	}
	return s.write(ctx, manifestOf(file.ID), protocol.MustMarshal(file))
}

func (s Store) stat(ctx context.Context, id string) (file *wire.File, err error) {
	manifest, err := s.Blobs.Get(ctx, manifestOf(id))
	switch {
	case errors.Is(err, blob.ErrMissing):
		return nil, wire.Errorf(wire.NotFound, "it is missing: it has expired, or was never stored in this installation")
	case blob.Lost(err):
		return nil, wire.Errorf(wire.Internal, "%v", err)
	case err != nil:
		return nil, err
	}
	err = json.Unmarshal(manifest, &file)
	return file, err
}

// discard leaves a finished file alone.
func (s Store) discard(ctx context.Context, id string) error {
	if _, err := s.stat(ctx, id); !errors.Is(err, wire.NotFound) {
		return err
	}
	return s.delete(ctx, id)
}

func (s Store) delete(ctx context.Context, id string) error {
	if err := s.Blobs.Delete(ctx, manifestOf(id)); err != nil {
		return err
	}
	names, err := s.objects(ctx, id)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(deletions)
	for _, name := range names {
		group.Go(func() error { return s.Blobs.Delete(ctx, name) })
	}
	return group.Wait()
}

// objects returns the sorted names of what a file has in the blob store.
func (s Store) objects(ctx context.Context, id string) (names []string, err error) {
	for object, err := range s.Blobs.List(ctx, folderOf(id)) {
		if err != nil {
			return nil, err
		}
		names = append(names, object.Name)
	}
	slices.Sort(names)
	return names, nil
}
