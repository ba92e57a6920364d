package executors

import (
	"context"
	"errors"
	"io"

	"github.com/braidflow/braid/executors/internal/room"
	"github.com/braidflow/braid/internal/files"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/runtime/wire"
)

// A File stands for stored bytes. Use it as a field of a handler's input or output.
type File = wire.File

var errNoTask = errors.New("files can be used only with the context of a task, from a worker or flowtest")

// OpenFile returns the bytes of a file, for as long as a task's context lasts. The caller must close the reader.
//
// An error for a file that is missing or corrupt is permanent, here and from Read. One for an outage is not.
func OpenFile(ctx context.Context, file File) (io.ReadSeekCloser, error) {
	client, err := beginTransfer(ctx, file.Size)
	if err != nil {
		return nil, err
	}
	reader, err := client.Open(ctx, file)
	if err != nil {
		return nil, fileFailure(err)
	}
	return fileReader{reader}, nil
}

type fileReader struct{ io.ReadSeekCloser }

func (r fileReader) Read(into []byte) (int, error) {
	n, err := r.ReadSeekCloser.Read(into)
	return n, fileFailure(err)
}

// A FileWriter makes one file. It is not safe for concurrent use.
type FileWriter struct{ writer *files.Writer }

// CreateFile begins a file with a task's context. Defer its Discard, and put what Finish returns in the output.
// The empty media type is application/octet-stream.
func CreateFile(ctx context.Context, name, mediaType string) (*FileWriter, error) {
	client, err := beginTransfer(ctx, protocol.ChunkSize)
	if err != nil {
		return nil, err
	}
	// Masking leaves a finished file's value alone.
	name = secrets.Cached().RedactLabel(name)
	return &FileWriter{client.Create(ctx, name, mediaType)}, nil
}

// Write adds bytes to the file. A fault in storing them may show only in a later call.
func (w *FileWriter) Write(data []byte) (int, error) {
	n, err := w.writer.Write(data)
	return n, fileFailure(err)
}

// Finish returns the file once all of it is durable.
func (w *FileWriter) Finish() (File, error) {
	file, err := w.writer.Finish()
	return file, fileFailure(err)
}

// Discard gives up the file. After a Finish that succeeded it does nothing.
func (w *FileWriter) Discard() { w.writer.Discard() }

// SaveFile makes a file of all that a reader gives.
func SaveFile(ctx context.Context, name, mediaType string, from io.Reader) (File, error) {
	writer, err := CreateFile(ctx, name, mediaType)
	if err != nil {
		return File{}, err
	}
	defer writer.Discard()
	if _, err := io.Copy(writer, from); err != nil {
		return File{}, err
	}
	return writer.Finish()
}

// beginTransfer waits until the worker has memory for one chunk of a file of some size.
func beginTransfer(ctx context.Context, size int64) (*files.Client, error) {
	client, ok := files.FromContext(ctx)
	if !ok {
		return nil, Permanent(errNoTask)
	}
	return client, room.Transfer(ctx, min(size, protocol.ChunkSize))
}

// fileFailure marks the errors that another attempt would meet again.
func fileFailure(err error) error {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		switch refusal.Code {
		case wire.NotFound, wire.Invalid, wire.TooLarge, wire.Internal:
			return Permanent(err)
		}
	}
	return err
}
