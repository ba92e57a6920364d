package format1

import (
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/braidflow/braid/scheduler/internal/state"
)

const stepsPerPage = 16

// Bits of a step's mask. Each below presentBit stands for a varint, and each above it for a MessagePack value.
const (
	presentBit    = 1 << 17
	sharedBit     = 1 << 24
	componentsBit = 1 << 25

	numberBits     = presentBit - 1
	plainValueBits = sharedBit - 2*presentBit
)

// components says where each field goes that format 1 kept in one object for all features.
var components = map[string][]string{
	"actor":    {"actor"},
	"boundary": {"bd", "host", "fired"},
	"child":    {"child", "former"},
	"failure":  {"err", "past", "fail", "lost"},
	"heard":    {"heard"},
	"human":    {"human"},
	"index":    {"keys"},
	"item":     {"el", "undo", "skips"},
	"locals":   {"loc"},
	"loops":    {"lp"},
	"machine":  {"mv", "ty", "sr"},
	"origin":   {"name", "kid"},
	"pass":     {"prev", "pass"},
	"task":     {"sec", "cache", "rate"},
	"timer":    {"wake", "dl", "tm", "to"},
	"tokens":   {"tok"},
}

var componentNames = slices.Sorted(maps.Keys(components))

type step struct {
	mask uint32
	// plain is the fields that stay as they are.
	plain  []byte
	shared object
}

// convertHeader also returns the run's number of steps, which is 0 if they are in the archive.
func convertHeader(old []byte) (converted []byte, steps int) {
	header, _ := splitObject(old, skipInHeader)
	if header["b"] == nil {
		return old, 0
	}
	body, _ := splitObject(header["b"], skipInBody)
	body.trimPrefix("sl", "c/")
	page, _ := readPage(body["h"])
	maps.Copy(page[0].shared, body.take("lp", "mv", "ty", "sr"))
	body["h"] = writePage(page)
	header["b"] = body.bytes()
	return header.bytes(), readInt(body["n"])
}

// A header holds a body, and that a page, which is not MessagePack.
func skipInHeader(name string, value []byte) []byte {
	if name != "b" {
		return skipValue(name, value)
	}
	_, rest := splitObject(value, skipInBody)
	return rest
}

func skipInBody(name string, value []byte) []byte {
	if name != "h" {
		return skipValue(name, value)
	}
	_, rest := readPage(value)
	return rest
}

func convertPage(old []byte) []byte {
	page, _ := readPage(old)
	return writePage(page)
}

func readPage(b []byte) (page []step, rest []byte) {
	count, size := binary.Uvarint(b)
	b = b[size:]
	for range count {
		s := step{mask: binary.LittleEndian.Uint32(b), shared: object{}}
		fields := b[4:]
		b = fields
		for range bits.OnesCount32(s.mask & numberBits) {
			_, size := binary.Varint(b)
			b = b[size:]
		}
		for range bits.OnesCount32(s.mask & plainValueBits) {
			b = state.Must(msgp.Skip(b))
		}
		s.plain = fields[:len(fields)-len(b)]
		if s.mask&sharedBit != 0 {
			s.shared, b = splitObject(b, skipValue)
		}
		page = append(page, s)
	}
	return page, b
}

func writePage(page []step) []byte {
	b := binary.AppendUvarint(nil, uint64(len(page)))
	for _, s := range page {
		mask, regrouped := s.mask&^sharedBit, regroup(s.shared)
		if regrouped != nil {
			mask |= componentsBit
		}
		b = binary.LittleEndian.AppendUint32(b, mask)
		b = append(b, s.plain...)
		b = append(b, regrouped...)
	}
	return b
}

func regroup(shared object) (b []byte) {
	if len(shared) == 0 {
		return nil
	}
	shared.trimPrefix("cache", "C/")
	shared.trimPrefix("rate", "R/")
	if past := shared["past"]; past != nil {
		shared["past"] = withPeriods(past)
	}
	for _, name := range componentNames {
		if fields := shared.take(components[name]...); len(fields) > 0 {
			b = append(msgp.AppendString(b, name), fields.bytes()...)
		}
	}
	return msgp.AppendString(b, "")
}

// withPeriods gives each lost attempt the lease that it would get back.
func withPeriods(past []byte) []byte {
	attempts := readList(past)
	b := msgp.AppendArrayHeader(nil, uint32(len(attempts)))
	for _, each := range attempts {
		attempt := readObject(each)
		if attempt["l"] != nil {
			attempt["p"] = msgp.AppendInt64(nil, restoredLease.Microseconds())
		}
		b = append(b, attempt.bytes()...)
	}
	return b
}
