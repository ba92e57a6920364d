package memstore

import "context"

// An Archive keeps chunks of finished runs by their sequence. It is not safe for concurrent use.
type Archive map[uint64][]byte

// Archive stores a chunk, and returns its sequence.
func (a Archive) Archive(_ context.Context, chunk []byte) (uint64, error) {
	seq := uint64(len(a) + 1)
	a[seq] = chunk
	return seq, nil
}

// Chunk returns what Archive stored, or nil.
func (a Archive) Chunk(_ context.Context, seq uint64) ([]byte, error) { return a[seq], nil }
