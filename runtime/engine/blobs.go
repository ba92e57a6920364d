package engine

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/braidflow/braid/runtime/internal/blob"
)

// openBlobs opens the place of files and large values.
func (e *Engine) openBlobs(context.Context) (err error) {
	c := &e.config
	if c.Files != "" {
		return fmt.Errorf("files cannot be kept in %q", c.Files)
	}
	if !c.usesFolder() {
		return nil
	}
	e.blobs, err = blob.OpenFolder(filepath.Join(c.DataDir, "files", string(e.Link().Namespace)))
	return err
}
