package client

import (
	"context"
	"io"

	"github.com/braidflow/braid/internal/files"
	"github.com/braidflow/braid/runtime/wire"
)

// Upload stores all that a reader gives, and returns the value that stands for it in inputs, outputs and events.
// The empty media type is application/octet-stream. A file that nothing comes to hold is removed, by default after a day.
func (c *Client) Upload(ctx context.Context, name, mediaType string, from io.Reader) (wire.File, error) {
	return files.New(c.link).Upload(ctx, name, mediaType, from)
}

// Stat returns the value of the file with an id.
func (c *Client) Stat(ctx context.Context, id string) (wire.File, error) {
	return files.New(c.link).Stat(ctx, id)
}

// Open returns the bytes of a file, and refuses a value that differs from the stored one.
// The context bounds all reading. The caller must close the reader.
func (c *Client) Open(ctx context.Context, file wire.File) (io.ReadSeekCloser, error) {
	reader, err := files.New(c.link).Open(ctx, file)
	if err != nil {
		return nil, err
	}
	return reader, nil
}
