package files

import (
	"cmp"
	"context"
	"io"
	"io/fs"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// A Reader is an io.ReadSeekCloser that checks each chunk before it gives any of it.
// Only Close may be called while another call is running.
type Reader struct {
	client *Client
	file   wire.File
	ctx    context.Context
	close  context.CancelCauseFunc
	offset int64
	// held is the chunk with the number index, or nil.
	held  []byte
	index int64
	// ahead are the chunks that follow it, on their way.
	ahead []*fetch
}

type fetch struct {
	done chan struct{}
	data []byte
	err  error
	// release gives the fetch's share of spare back, unless the reader's end has.
	release func()
}

// Open returns a reader of the file that a value stands for, and refuses a value that differs from the stored one.
// The context bounds all reading.
func (c *Client) Open(ctx context.Context, file wire.File) (*Reader, error) {
	stored, err := c.stat(ctx, file.ID)
	if err == nil && stored != file {
		err = wire.Errorf(wire.Invalid, "its name, type, size or sha256 is not that of the stored file; pass it unchanged")
	}
	if err != nil {
		return nil, about(cmp.Or(file.Name, file.ID), err)
	}
	r := &Reader{client: c, file: file}
	r.ctx, r.close = context.WithCancelCause(ctx)
	return r, nil
}

// File returns the value of the file that is being read.
func (r *Reader) File() wire.File { return r.file }

func (r *Reader) Read(into []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, about(r.file.Name, context.Cause(r.ctx))
	}
	if r.offset >= r.file.Size {
		return 0, io.EOF
	}
	if index := r.offset / protocol.ChunkSize; r.held == nil || index != r.index {
		if err := r.load(index); err != nil {
			return 0, about(r.file.Name, err)
		}
	}
	count := copy(into, r.held[r.offset%protocol.ChunkSize:])
	r.offset += int64(count)
	return count, nil
}

// load makes a chunk the held one. It reads ahead only for a caller that has gone from one chunk to the next.
func (r *Reader) load(index int64) (err error) {
	inOrder := r.held != nil && index == r.index+1
	r.index = index
	if !inOrder {
		for _, stale := range r.ahead {
			stale.release()
		}
		r.ahead = nil
	}
	if len(r.ahead) == 0 {
		r.held, err = r.get(index)
	} else {
		next := r.ahead[0]
		r.ahead = r.ahead[1:]
		<-next.done
		next.release()
		r.held, err = next.data, next.err
	}
	if inOrder && err == nil {
		r.readAhead()
	}
	return err
}

func (r *Reader) readAhead() {
	for len(r.ahead) < window {
		index := r.index + 1 + int64(len(r.ahead))
		if index >= protocol.Chunks(r.file.Size) || !spare.TryAcquire(1) {
			return
		}
		stop := context.AfterFunc(r.ctx, func() { spare.Release(1) })
		next := &fetch{done: make(chan struct{})}
		next.release = func() {
			if stop() {
				spare.Release(1)
			}
		}
		r.ahead = append(r.ahead, next)
		go func() {
			defer close(next.done)
			next.data, next.err = r.get(index)
		}()
	}
}

func (r *Reader) get(index int64) ([]byte, error) {
	chunk := protocol.Chunk{File: r.file.ID, Index: index}
	answer, err := r.client.call(r.ctx, &protocol.FileRequest{Get: &chunk})
	if err != nil {
		return nil, err
	}
	start := index * protocol.ChunkSize
	data, ok := chunk.Unseal(answer.Data)
	if !ok || int64(len(data)) != min(protocol.ChunkSize, r.file.Size-start) {
		return nil, wire.Errorf(wire.Internal, "it is corrupt: the bytes from %d on do not match their checksum", start)
	}
	return data, nil
}

// Seek sets where the next Read begins. It asks no server.
func (r *Reader) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += r.offset
	case io.SeekEnd:
		offset += r.file.Size
	}
	if offset < 0 {
		return 0, about(r.file.Name, wire.Errorf(wire.Invalid, "cannot seek to before its start"))
	}
	r.offset = offset
	return offset, nil
}

// Close ends the reading, and returns nil.
func (r *Reader) Close() error {
	r.close(fs.ErrClosed)
	return nil
}
