package flowtest

import (
	"context"
	"io"

	"github.com/braidflow/braid/runtime/wire"
)

// Upload keeps a file in memory, and returns the value that stands for it in inputs, events and mocks' outputs.
func (e *Engine) Upload(name, mediaType string, from io.Reader) (wire.File, error) {
	return e.files.Upload(context.Background(), name, mediaType, from)
}

// ReadFile returns the bytes of a file that was uploaded, or that an executor made.
func (e *Engine) ReadFile(file wire.File) ([]byte, error) {
	reader, err := e.files.Open(context.Background(), file)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}
