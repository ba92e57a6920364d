// Package delta writes bytes as they differ from others that are much alike, as the parameters of a foreach's items are.
package delta

import (
	"bytes"
	"encoding/binary"
)

const (
	// anchorLength bytes in a row must be equal to count as shared.
	anchorLength = 32
	// firstStride is how far past a difference an anchor is first looked for. Each miss doubles it.
	firstStride = 64
)

// Make appends what Apply needs to rebuild data from base: pairs of some new bytes and a stretch of base.
// It takes time in proportion to data, and gives up once it has written more than a limit.
func Make(delta, base, data []byte, limit int) ([]byte, bool) {
	for from := 0; len(data) > 0; {
		fresh, shared := nextShared(base, from, data)
		length := commonPrefix(base[shared:], data[fresh:])
		if len(delta)+fresh > limit {
			return nil, false
		}
		delta = binary.AppendUvarint(delta, uint64(fresh))
		delta = append(delta, data[:fresh]...)
		delta = binary.AppendUvarint(delta, uint64(shared))
		delta = binary.AppendUvarint(delta, uint64(length))
		data = data[fresh+length:]
		from = shared + length
	}
	return delta, true
}

// nextShared finds where data next agrees with base, from an offset of base on. If it never does, all of it is fresh.
func nextShared(base []byte, from int, data []byte) (fresh, shared int) {
	for stride := firstStride; stride < len(data); stride *= 2 {
		shared = min(from+stride, len(base)-anchorLength)
		if shared < from {
			break
		}
		nearby := data[:min(4*stride, len(data))]
		fresh = bytes.Index(nearby, base[shared:shared+anchorLength])
		if fresh < 0 {
			continue
		}
		for fresh > 0 && shared > 0 && data[fresh-1] == base[shared-1] {
			fresh--
			shared--
		}
		return fresh, shared
	}
	return len(data), 0
}

func commonPrefix(a, b []byte) (length int) {
	const block = 256
	end := min(len(a), len(b))
	for length+block <= end && bytes.Equal(a[length:length+block], b[length:length+block]) {
		length += block
	}
	for length < end && a[length] == b[length] {
		length++
	}
	return length
}

// Apply rebuilds the data that Make was given.
func Apply(base, delta []byte) []byte {
	number := func() uint64 {
		n, size := binary.Uvarint(delta)
		delta = delta[size:]
		return n
	}
	var pieces [][]byte
	for len(delta) > 0 {
		fresh := number()
		pieces = append(pieces, delta[:fresh])
		delta = delta[fresh:]
		shared, length := number(), number()
		pieces = append(pieces, base[shared:shared+length])
	}
	return bytes.Join(pieces, nil)
}
