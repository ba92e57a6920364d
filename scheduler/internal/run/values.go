package run

import (
	"bytes"
	"strconv"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// Steps hold values, and only this file knows where a value's bytes are.

// Keep stores JSON with the run. A value that is not small is written once, and not with each change of its page.
func (r *Run) Keep(data []byte) record.Value {
	if jsonvalue.IsNull(data) {
		return nil
	}
	if len(data) <= jsonvalue.Small {
		return data
	}
	r.Body.Blobs++
	r.env.state.Create(r.key(blobPrefix, r.Body.Blobs), &record.Blob{Data: data})
	return strconv.AppendInt([]byte{0}, int64(r.Body.Blobs), 10)
}

// keepAgain is Keep, unless an earlier value is the same.
func (r *Run) keepAgain(earlier record.Value, data []byte) record.Value {
	if earlier != nil && bytes.Equal(r.JSON(earlier), data) {
		return earlier
	}
	return r.Keep(data)
}

// overwrite is Keep for data that replaces a value which nothing else refers to.
func (r *Run) overwrite(earlier record.Value, data []byte) record.Value {
	n, ok := blobNumber(earlier)
	if !ok {
		return r.Keep(data)
	}
	r.env.state.Put(r.key(blobPrefix, n), &record.Blob{Data: data})
	return earlier
}

func blobNumber(value record.Value) (int, bool) {
	if len(value) == 0 || value[0] != 0 {
		return 0, false
	}
	n, err := strconv.Atoi(string(value[1:]))
	return n, err == nil
}

// blob returns nil for a value that holds its own bytes.
func (r *Run) blob(value record.Value) *record.Blob {
	n, ok := blobNumber(value)
	if !ok {
		return nil
	}
	return read[record.Blob](r, blobPrefix, n)
}

// JSON returns a value's bytes.
func (r *Run) JSON(value record.Value) []byte {
	if blob := r.blob(value); blob != nil {
		return blob.Data
	}
	return value
}

// Decoded returns a value as expressions see it. Callers do not change it.
func (r *Run) Decoded(value record.Value) any {
	blob := r.blob(value)
	if blob == nil {
		return jsonvalue.MustDecode(value)
	}
	if blob.Decoded == nil {
		blob.Decoded = jsonvalue.MustDecode(blob.Data)
	}
	return blob.Decoded
}

// Object is Decoded, with nil for what is no object.
func (r *Run) Object(value record.Value) map[string]any {
	object, _ := r.Decoded(value).(map[string]any)
	return object
}

// stored returns nil for a value that is too small to be worth passing on undecoded.
func (r *Run) stored(value record.Value) *jsonvalue.Stored {
	blob := r.blob(value)
	if blob == nil {
		return nil
	}
	if blob.Stored == nil {
		blob.Stored = &jsonvalue.Stored{JSON: blob.Data}
	}
	return blob.Stored
}
