package call

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/files"
)

// A Body is what a call sends: bytes in memory and files, one after the other.
type Body []piece

// A piece is a file if it has one, and otherwise data.
type piece struct {
	data []byte
	file *executors.File
}

// Bytes returns the body that is some bytes.
func Bytes(data []byte) Body { return Body{{data: data}} }

// FileOrParts returns the body for a value that is a file, or the fields of a multipart form, and sets its type.
// For any other value it returns nil.
func FileOrParts(value json.RawMessage, headers Headers) Body {
	if file, ok := asFile(value); ok {
		headers.Default(HeaderType, file.Type)
		return Body{{file: &file}}
	}
	var fields map[string]json.RawMessage
	if wantsParts(headers) && json.Unmarshal(value, &fields) == nil && fields != nil {
		return encodeParts(fields, headers)
	}
	return nil
}

func asFile(value json.RawMessage) (executors.File, bool) {
	if !bytes.Contains(value, []byte(`"$file"`)) {
		return executors.File{}, false
	}
	return files.FromValue(value)
}

// Size is the length in bytes.
func (b Body) Size() (size int64) {
	for _, p := range b {
		size += int64(len(p.data))
		if p.file != nil {
			size += p.file.Size
		}
	}
	return size
}

// HasFile reports whether any of the body is a file.
func (b Body) HasFile() bool {
	return slices.ContainsFunc(b, func(p piece) bool { return p.file != nil })
}

// Inline is all of the body but its files.
func (b Body) Inline() (data []byte) {
	if len(b) == 1 {
		return b[0].data
	}
	for _, p := range b {
		data = append(data, p.data...)
	}
	return data
}

// Check fails if a file cannot be opened, so that no call is begun in vain.
func (b Body) Check(ctx context.Context) error {
	for _, p := range b {
		reader, err := p.open(ctx)
		if err != nil {
			return err
		}
		_ = reader.Close() // nothing was read
	}
	return nil
}

func (p piece) open(ctx context.Context) (io.ReadCloser, error) {
	if p.file == nil {
		return io.NopCloser(bytes.NewReader(p.data)), nil
	}
	return executors.OpenFile(ctx, *p.file)
}

// Open returns a reader from the start, which has one file open at a time. It may be closed during a Read.
func (b Body) Open(ctx context.Context) io.ReadCloser {
	ctx, cancel := context.WithCancel(ctx)
	return &bodyReader{ctx: ctx, cancel: cancel, left: b}
}

type bodyReader struct {
	// The end of ctx closes the file that is open.
	ctx     context.Context
	cancel  context.CancelFunc
	current io.ReadCloser
	left    Body
}

func (r *bodyReader) Read(into []byte) (int, error) {
	for r.current != nil || len(r.left) > 0 {
		if r.current == nil {
			next, err := r.left[0].open(r.ctx)
			if err != nil {
				return 0, err
			}
			r.current = next
			r.left = r.left[1:]
		}
		n, err := r.current.Read(into)
		if err != io.EOF {
			return n, err
		}
		_ = r.current.Close() // all of it was read
		r.current = nil
		if n > 0 {
			return n, nil
		}
	}
	return 0, io.EOF
}

func (r *bodyReader) Close() error {
	r.cancel()
	return nil
}
