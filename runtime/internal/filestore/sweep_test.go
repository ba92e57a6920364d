package filestore_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/files"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/internal/filestore"
	"github.com/braidflow/braid/runtime/wire"
)

const grace = time.Hour

// A rig sweeps a real folder on a clock of its own.
type rig struct {
	*files.Client
	t       *testing.T
	store   filestore.Store
	sweeper *filestore.Sweeper
	now     time.Time
	held    []wire.File
	// fault is what looking for holders ends with, and full what the disk says.
	fault, full error
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	blobs, err := blob.OpenFolder(t.TempDir())
	require.NoError(t, err)
	r := &rig{t: t, now: time.Now()}
	r.store = filestore.Store{Blobs: blobs, Room: func() error { return r.full }}
	r.Client = files.Local(r.store.Answer)
	r.restart()
	return r
}

func (r *rig) restart() {
	r.sweeper = &filestore.Sweeper{Store: r.store, Grace: grace, Holders: func(_ context.Context, show func([]byte)) error {
		show(protocol.MustMarshal(r.held))
		return r.fault
	}}
}

// sweep makes some sweeps, each after a pause.
func (r *rig) sweep(times int, pause time.Duration) {
	for range times {
		r.now = r.now.Add(pause)
		require.ErrorIs(r.t, r.sweeper.Sweep(r.t.Context(), r.now), r.fault)
	}
}

func (r *rig) upload() wire.File {
	file, err := r.Upload(r.t.Context(), "f", "", bytes.NewReader(make([]byte, protocol.ChunkSize+1)))
	require.NoError(r.t, err)
	return file
}

func (r *rig) exists(file wire.File) bool {
	reader, err := r.Open(r.t.Context(), file)
	if errors.Is(err, wire.NotFound) {
		return false
	}
	require.NoError(r.t, err)
	defer reader.Close()
	_, err = io.Copy(io.Discard, reader)
	require.NoError(r.t, err)
	return true
}

func (r *rig) objects() (count int) {
	for _, err := range r.store.Blobs.List(r.t.Context(), "") {
		require.NoError(r.t, err)
		count++
	}
	return count
}

func TestAFileOutlastsItsLastHolderByTheGraceAndLeavesNothing(t *testing.T) {
	r := newRig(t)
	orphan, used := r.upload(), r.upload()
	r.sweep(10, grace/10)
	require.True(t, r.exists(orphan))
	r.held = []wire.File{used}
	r.sweep(1, grace/10)
	require.False(t, r.exists(orphan))

	r.held = nil
	r.sweep(10, grace/10)
	require.True(t, r.exists(used))
	r.sweep(1, grace/10)
	require.Zero(t, r.objects())
}

func TestARestartOrAFaultAsksForThreeNewSweepsButNoNewGrace(t *testing.T) {
	r := newRig(t)
	file := r.upload()
	r.sweep(5, time.Second)
	r.restart()
	r.sweep(2, grace)
	r.fault = errors.New("a partition is down")
	r.sweep(5, grace)
	r.fault = nil
	r.sweep(2, time.Second)
	require.True(t, r.exists(file))
	r.sweep(1, time.Second)
	require.False(t, r.exists(file))
}

func TestAnUploadIsSweptOnlyOnceItStallsAndThenCannotFinish(t *testing.T) {
	r := newRig(t)
	file := wire.File{ID: "ABCDEFGHIJKLMNOPQRSTUVW234"}
	put := func() {
		chunk := protocol.Chunk{File: file.ID, Index: protocol.Chunks(file.Size)}
		request := &protocol.FileRequest{Put: &chunk, Data: chunk.Seal(make([]byte, protocol.ChunkSize))}
		require.Nil(t, r.store.Answer(t.Context(), request).Error)
		file.Size += protocol.ChunkSize
	}
	for range 4 {
		put()
		r.sweep(3, grace/3)
	}
	require.Equal(t, 4+1, r.objects(), "the chunks and the marks")
	r.sweep(1, grace/3)
	require.Zero(t, r.objects())
	put()
	require.ErrorContains(t, r.store.Answer(t.Context(), &protocol.FileRequest{Finish: &file}).Error, "stalled")
}

func TestAFullDiskRefusesUploadsButNotReadsOrSweeps(t *testing.T) {
	r := newRig(t)
	file := r.upload()
	r.full = errors.New("the disk is full")
	_, err := r.Upload(t.Context(), "big.bin", "", bytes.NewReader(make([]byte, 3*protocol.ChunkSize)))
	require.ErrorIs(t, err, wire.Unavailable)
	require.EqualError(t, err, `the file "big.bin": the disk is full`)
	require.True(t, r.exists(file))
	r.sweep(3, grace)
	require.Zero(t, r.objects())
}
