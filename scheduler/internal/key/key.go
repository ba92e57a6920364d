// Package key builds the keys of records and of the index, which are part of the stored format.
// Flow ids and run ids hold no "/"; any other text of a user's goes in as a digest.
package key

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
)

// Digest is a short, fixed-length stand-in for a list of texts.
func Digest(texts ...string) string {
	var joined []byte
	for _, text := range texts {
		joined = binary.AppendUvarint(joined, uint64(len(text)))
		joined = append(joined, text...)
	}
	sum := sha256.Sum256(joined)
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

// OrderedLength is the length of what Ordered writes.
const OrderedLength = 16

// Ordered writes a number so that text order is numeric order.
func Ordered[N int | int64 | uint64](n N) string {
	var bytes [8]byte
	binary.BigEndian.PutUint64(bytes[:], uint64(n))
	return hex.EncodeToString(bytes[:])
}

// ParseOrdered reads the number that a text begins with.
func ParseOrdered(text string) int64 {
	n, _ := strconv.ParseInt(text[:OrderedLength], 16, 64)
	return n
}

// Step ends each index key that leads to a step.
func Step(run string, step int) string { return run + Ordered(step) }

// ParseStep reads the end of such a key.
func ParseStep(key string) (run string, step int) {
	name := key[len(key)-protocol.RunIDLength-OrderedLength:]
	return name[:protocol.RunIDLength], int(ParseOrdered(name[protocol.RunIDLength:]))
}

// Last returns what follows a key's last "/".
func Last(key string) string { return key[strings.LastIndexByte(key, '/')+1:] }
