package run

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/scheduler/internal/delta"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// Steps hold values, and only this file knows where a value's bytes are. One that is not JSON begins with a tag.
const (
	// blobTag is followed by the number of a blob, in digits.
	blobTag = iota
	// deltaTag is followed by the number of a blob, as a varint, and by how the value differs from that.
	deltaTag
	// apartTag stands for the outputs of a foreach that are too large to join.
	apartTag
)

// worthSharing is the size from which parameters are compared with an earlier value.
const worthSharing = 1 << 10

var (
	keptApart = record.Value{apartTag}
	errApart  = fmt.Errorf("the items' outputs are together larger than %d MiB", jsonvalue.MaxAssembled>>20)
)

func hasTag(value record.Value, tag byte) bool { return len(value) > 0 && value[0] == tag }

// Keep stores JSON with the run. A value that is not small is written once, and not with each change of its page.
func (r *Run) Keep(data []byte) record.Value {
	r.Turn().SpendBytes(len(data))
	if jsonvalue.IsNull(data) {
		return nil
	}
	if len(data) <= jsonvalue.Small {
		return data
	}
	r.Body.Blobs++
	r.Body.Largest = max(r.Body.Largest, len(data))
	r.env.state.Create(r.key(blobPrefix, r.Body.Blobs), &record.Blob{Data: data})
	return blobValue(r.Body.Blobs)
}

// keepAgain is Keep, unless an earlier value is the same.
func (r *Run) keepAgain(earlier record.Value, data []byte) record.Value {
	if r.holds(earlier, data) {
		return earlier
	}
	return r.Keep(data)
}

func (r *Run) holds(value record.Value, data []byte) bool {
	return value != nil && bytes.Equal(r.JSON(value), data)
}

// keepLike is Keep that stores only how data differs from another value, which must never be overwritten.
func (r *Run) keepLike(other record.Value, data []byte) record.Value {
	n, isBlob := blobNumber(other)
	if stored := r.bytes(other); hasTag(stored, deltaTag) {
		n, _ = splitDelta(stored)
	} else if !isBlob {
		return r.Keep(data)
	}
	head := binary.AppendUvarint([]byte{deltaTag}, uint64(n))
	if difference, alike := delta.Make(head, r.bytes(blobValue(n)), data, len(data)/2); alike {
		r.Turn().SpendBytes(len(data))
		return r.Keep(difference)
	}
	return r.Keep(data)
}

func splitDelta(stored []byte) (base int, difference []byte) {
	n, size := binary.Uvarint(stored[1:])
	return int(n), stored[1+size:]
}

// overwrite is Keep for data that replaces a value which nothing else refers to.
func (r *Run) overwrite(earlier record.Value, data []byte) record.Value {
	n, ok := blobNumber(earlier)
	if !ok {
		return r.Keep(data)
	}
	r.Body.Largest = max(r.Body.Largest, len(data))
	r.Turn().SpendBytes(len(data))
	r.env.state.Put(r.key(blobPrefix, n), &record.Blob{Data: data})
	return earlier
}

func blobValue(n int) record.Value { return strconv.AppendInt([]byte{blobTag}, int64(n), 10) }

func blobNumber(value record.Value) (int, bool) {
	if !hasTag(value, blobTag) {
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

func (r *Run) bytes(value record.Value) []byte {
	if blob := r.blob(value); blob != nil {
		return blob.Data
	}
	return value
}

// JSON returns a value's bytes. Outputs that are kept apart have none.
func (r *Run) JSON(value record.Value) []byte {
	switch stored := r.bytes(value); {
	case hasTag(stored, deltaTag):
		base, difference := splitDelta(stored)
		return delta.Apply(r.bytes(blobValue(base)), difference)
	case hasTag(stored, apartTag):
		return nil
	default:
		return stored
	}
}

// Values reads values as the run's version does.
func (r *Run) Values() jsonvalue.Reader { return jsonvalue.Reader(r.Plan.Edition) }

// Decoded returns a value as expressions see it, which for outputs that are kept apart is an error. Callers do not change it.
func (r *Run) Decoded(value record.Value) any {
	if hasTag(value, apartTag) {
		return errApart
	}
	blob := r.blob(value)
	if blob == nil {
		return r.Values().MustDecode(r.JSON(value))
	}
	r.chargeDecoding(value)
	if blob.Decoded == nil || blob.Reader != r.Values() {
		blob.Reader = r.Values()
		blob.Decoded = blob.Reader.MustDecode(r.JSON(value))
	}
	return blob.Decoded
}

// chargeDecoding is called wherever a decoded value is handed out, whether or not it was cached.
func (r *Run) chargeDecoding(value record.Value) {
	if blob := r.blob(value); blob != nil {
		r.Turn().SpendOnce(blob, len(blob.Data))
	}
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
