package files

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"io/fs"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	// maxLabel is the limit of a file's name, and of its type, in bytes.
	maxLabel = 1024
	// discardPatience is short, since the sweep removes what a discard does not.
	discardPatience = 2 * time.Second
)

// A Writer makes one file. It is not safe for concurrent use.
type Writer struct {
	client *Client
	file   wire.File
	sum    hash.Hash
	// ctx ends with the first fault, which is its cause.
	ctx     context.Context
	fail    context.CancelCauseFunc
	sending errgroup.Group
	buffer  []byte
	chunks  int64
	done    bool
}

// Create begins a file, which Finish or Discard must end.
// The empty name is "file", and the empty type application/octet-stream.
func (c *Client) Create(ctx context.Context, name, mediaType string) *Writer {
	w := &Writer{client: c, sum: sha256.New()}
	w.ctx, w.fail = context.WithCancelCause(ctx)
	w.sending.SetLimit(window)
	// Both must come through JSON unchanged.
	w.file = wire.File{
		ID:   rand.Text(),
		Name: strings.ToValidUTF8(cmp.Or(name, "file"), "\uFFFD"),
		Type: strings.ToValidUTF8(cmp.Or(mediaType, "application/octet-stream"), "\uFFFD"),
	}
	if len(w.file.Name) > maxLabel || len(w.file.Type) > maxLabel {
		w.fail(wire.Errorf(wire.Invalid, "its name and its type may each have up to %d bytes", maxLabel))
	}
	if strings.ContainsFunc(mediaType, unicode.IsControl) {
		w.fail(wire.Errorf(wire.Invalid, "its type %.80q holds a control character", mediaType))
	}
	return w
}

// Upload stores all that a reader gives. An error of the reader is returned as it is.
func (c *Client) Upload(ctx context.Context, name, mediaType string, from io.Reader) (wire.File, error) {
	w := c.Create(ctx, name, mediaType)
	defer w.Discard()
	if _, err := io.Copy(w, from); err != nil {
		return wire.File{}, err
	}
	return w.Finish()
}

// Write adds bytes to the file. A fault in storing them may show only in a later call.
func (w *Writer) Write(data []byte) (written int, err error) {
	if w.file.Size+int64(len(data)) > wire.MaxFileSize {
		w.fail(wire.Errorf(wire.TooLarge, "it is over the limit of %d GiB", wire.MaxFileSize>>30))
	}
	for written < len(data) && w.ctx.Err() == nil {
		piece := data[written:min(len(data), written+protocol.ChunkSize-len(w.buffer))]
		w.buffer = append(w.buffer, piece...)
		w.sum.Write(piece)
		w.file.Size += int64(len(piece))
		written += len(piece)
		if len(w.buffer) == protocol.ChunkSize {
			w.flush()
			w.buffer = make([]byte, 0, protocol.MaxFileRequest)
		}
	}
	return written, w.fault()
}

func (w *Writer) fault() error { return about(w.file.Name, context.Cause(w.ctx)) }

// flush sends the buffer: in the background, if the process has room for that.
func (w *Writer) flush() {
	chunk := protocol.Chunk{File: w.file.ID, Index: w.chunks}
	request := &protocol.FileRequest{Put: &chunk, Data: chunk.Seal(w.buffer)}
	w.chunks++
	w.buffer = nil
	if !spare.TryAcquire(1) {
		w.send(request)
		return
	}
	w.sending.Go(func() error {
		defer spare.Release(1)
		w.send(request)
		return nil
	})
}

func (w *Writer) send(request *protocol.FileRequest) {
	if _, err := w.client.call(w.ctx, request); err != nil {
		w.fail(err)
	}
}

// Finish returns the file's value once all of it is durable. It may be called again.
func (w *Writer) Finish() (wire.File, error) {
	if w.done {
		return w.file, nil
	}
	if len(w.buffer) > 0 {
		w.flush()
	}
	_ = w.sending.Wait() // a fault is the cause of ctx
	w.file.SHA256 = hex.EncodeToString(w.sum.Sum(nil))
	w.send(&protocol.FileRequest{Finish: &w.file})
	if err := w.fault(); err != nil {
		return wire.File{}, err
	}
	w.done = true
	w.fail(fs.ErrClosed)
	return w.file, nil
}

// Discard gives up a file that is not finished. After a Finish that succeeded it does nothing.
func (w *Writer) Discard() {
	w.fail(fs.ErrClosed)
	_ = w.sending.Wait() // a fault is the cause of ctx
	if w.done || w.chunks == 0 {
		return
	}
	w.chunks = 0
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), discardPatience)
	defer cancel()
	_, _ = w.client.ask(ctx, &protocol.FileRequest{Discard: w.file.ID}) // the sweep removes what is left
}
