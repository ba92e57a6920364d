package scheduler

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// inlineLimit is the size above which a value is written once, and not with each change of its page.
const inlineLimit = 256

const maxErrorLength = 4096

func isNull(data []byte) bool { return len(data) == 0 || string(data) == "null" }

// keep stores JSON with the run.
func (r *run) keep(data []byte) record.Value {
	if isNull(data) {
		return nil
	}
	if len(data) <= inlineLimit {
		return data
	}
	r.Body.Blobs++
	r.c.state.Create(partKey(blobPart, r.id, r.Body.Blobs), &record.Blob{Data: data})
	return strconv.AppendInt([]byte{0}, int64(r.Body.Blobs), 10)
}

// keepAgain is keep, unless an earlier value is the same.
func (r *run) keepAgain(earlier record.Value, data []byte) record.Value {
	if earlier != nil && bytes.Equal(r.json(earlier), data) {
		return earlier
	}
	return r.keep(data)
}

func blobNumber(value record.Value) (int, bool) {
	if len(value) == 0 || value[0] != 0 {
		return 0, false
	}
	n, err := strconv.Atoi(string(value[1:]))
	return n, err == nil
}

func (r *run) json(value record.Value) []byte {
	if n, ok := blobNumber(value); ok {
		return part[record.Blob](r, blobPart, n).Data
	}
	return value
}

func (r *run) decoded(value record.Value) any {
	n, ok := blobNumber(value)
	if !ok {
		return decode(value)
	}
	blob := part[record.Blob](r, blobPart, n)
	if blob.Decoded == nil {
		blob.Decoded = decode(blob.Data)
	}
	return blob.Decoded
}

// stored returns nil for a value that is too small to be worth passing on undecoded.
func (r *run) stored(value record.Value) *expression.Stored {
	n, ok := blobNumber(value)
	if !ok {
		return nil
	}
	blob := part[record.Blob](r, blobPart, n)
	if blob.Stored == nil {
		blob.Stored = &expression.Stored{JSON: blob.Data}
	}
	return blob.Stored
}

// decode reads JSON that was checked on its way in.
func decode(data []byte) any {
	value, err := expression.Decode(data)
	if err != nil {
		panic(err)
	}
	return value
}

func encode(value any) ([]byte, error) {
	if value == nil {
		return nil, nil
	}
	return expression.Encode(value)
}

func evalJSON(e expression.Expr, scope expression.Scope) ([]byte, error) {
	value, err := expression.Render(e, scope, nil, nil)
	if err != nil {
		return nil, err
	}
	return encode(value)
}

// checkValue applies the limits to a value from outside.
func (c *Core) checkValue(what string, data []byte) error {
	if len(data) > c.meta.MaxValue {
		return fmt.Errorf("%s is %d bytes, and the limit is %d", what, len(data), c.meta.MaxValue)
	}
	if err := expression.CheckDepth(data); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return string(bytes.ToValidUTF8([]byte(text[:limit]), nil)) + "…"
}
