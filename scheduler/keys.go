package scheduler

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/runtime/wire"
)

// The keys of records and of the index are part of the stored format. Flow ids and run ids
// hold no "/"; any other text of a user's goes in as a digest.
const (
	partitionKey = "partition"
	routesKey    = "routes"

	flowIndex    = "F/"
	timerIndex   = "t/"
	deadIndex    = "d/"
	shelfIndex   = "a/"
	refusalIndex = "x/"
)

// isRunKey reports whether a text can be a run's id, which is also the key of its record.
func isRunKey(id string) bool { return len(id) == wire.RunIDLength && strings.IndexByte(id, '/') < 0 }

// Parts of a run, which are numbered from 1.
const (
	pagePart = "p"
	blobPart = "b"
	notePart = "n"
)

func partKey(part, run string, n int) string { return part + run + "/" + strconv.Itoa(n) }

func flowKey(flow string) string                { return flowIndex + flow }
func sourceKey(flow string, version int) string { return "S/" + flow + "/" + strconv.Itoa(version) }
func draftKey(flow string) string               { return "D/" + flow }
func tallyKey(flow string) string               { return "N/" + flow }
func typeKey(taskType string) string            { return "T/" + taskType }
func queueRowKey(row uint64) string             { return "Q/" + strconv.FormatUint(row, 36) }
func outboxKey(row uint64) string               { return "O/" + strconv.FormatUint(row, 36) }
func receiptKey(id string) string               { return "Y/" + digest(id) }
func minuteKey(minute int64) string             { return "M/" + strconv.FormatInt(minute%keptMinutes, 10) }
func businessKey(flow, key string) string       { return "K/" + digest(flow, key) }
func requestKey(flow, key string) string        { return "I/" + digest(flow, key) }
func eventKey(flow, id string) string           { return "E/" + digest(flow, id) }

// statusIndex lists the runs of a status: those of one flow, or with no flow, all.
func statusIndex(flow string, status wire.Status) string {
	return "s" + flow + "/" + string(status[:2]) + "/"
}

// digest is a short, fixed-length stand-in for a list of texts.
func digest(texts ...string) string {
	var joined []byte
	for _, text := range texts {
		joined = append(binary.AppendUvarint(joined, uint64(len(text))), text...)
	}
	sum := sha256.Sum256(joined)
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

const orderedLength = 16

// ordered writes a number so that text order is numeric order.
func ordered[N int | int64 | uint64](n N) string {
	var bytes [8]byte
	binary.BigEndian.PutUint64(bytes[:], uint64(n))
	return hex.EncodeToString(bytes[:])
}

func parseOrdered(text string) int64 {
	n, _ := strconv.ParseInt(text[:orderedLength], 16, 64)
	return n
}

// stepName ends each index key that leads to a step.
func stepName(run string, step int) string { return run + ordered(step) }

const stepNameLength = wire.RunIDLength + orderedLength

func parseStepName(key string) (run string, step int) {
	name := key[len(key)-stepNameLength:]
	return name[:wire.RunIDLength], int(parseOrdered(name[wire.RunIDLength:]))
}

func lastPart(key string) string { return key[strings.LastIndexByte(key, '/')+1:] }

func asTime(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

func asDuration(micros int64) time.Duration { return time.Duration(micros) * time.Microsecond }

// trimmed makes an empty list nil, which is how it would come back from the store.
func trimmed[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}
