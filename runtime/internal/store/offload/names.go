package offload

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// pointerMark begins a pointer, and an object's name follows. MessagePack never uses its first byte.
const pointerMark = "\xc1at "

func pointerTo(name string) []byte { return []byte(pointerMark + name) }

func isPointer(stored []byte) bool { return bytes.HasPrefix(stored, []byte(pointerMark)) }

func pointee(stored []byte) (name string, ok bool) {
	if !isPointer(stored) {
		return "", false
	}
	return string(stored[len(pointerMark):]), true
}

// An origin is the commit and the key that an object was written for. It is in the object's name,
// so that one look at the store tells whether the object is still in use.
type origin struct {
	epoch, position uint64
	key             string
}

func recordsOf(partition int) string { return fmt.Sprintf("records/%d/", partition) }

// newName never returns a name twice, so an object never changes, and one that is let go is not needed again.
func (o origin) newName(partition int) string {
	// A file's name has a limit.
	const longestWord = 200
	key := base64.RawURLEncoding.EncodeToString([]byte(o.key))
	name := fmt.Appendf(nil, "%d-%d-%s-%s", o.epoch, o.position, rand.Text()[:12], key)
	words := slices.Collect(slices.Chunk(name, longestWord))
	return recordsOf(partition) + string(bytes.Join(words, []byte("/")))
}

func originOf(partition int, name string) (o origin, ok bool) {
	name = strings.ReplaceAll(strings.TrimPrefix(name, recordsOf(partition)), "/", "")
	var random, encoded string
	if _, err := fmt.Sscanf(name, "%d-%d-%12s-%s", &o.epoch, &o.position, &random, &encoded); err != nil {
		return o, false
	}
	key, err := base64.RawURLEncoding.DecodeString(encoded)
	o.key = string(key)
	return o, err == nil
}
