package engine

import (
	"context"

	"github.com/braidflow/braid/runtime/internal/disk"
	"github.com/braidflow/braid/runtime/internal/filestore"
)

func (e *Engine) fileStore() filestore.Store {
	c := &e.config
	files := filestore.Store{Blobs: e.blobs}
	if c.NATS == "" && (e.blobPlace == inFolder || e.blobPlace == inJetStream) {
		files.Room = func() error { return disk.Room(c.DataDir) }
	}
	return files
}

func (e *Engine) serveFiles(context.Context) error {
	stop, err := e.fileStore().Serve(e.link)
	if err != nil {
		return err
	}
	e.onClose(func() error {
		stop()
		return nil
	})
	return nil
}
