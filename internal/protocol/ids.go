package protocol

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/google/uuid"
)

// Partitions is the fixed number of logs. A flow and all its runs live in one.
const Partitions = 8

// FlowPartition returns the partition that holds a flow.
func FlowPartition(flow string) int {
	return int(crc32.ChecksumIEEE([]byte(flow)) % Partitions)
}

// RunIDLength is the length of a run's id. Task tokens and inbox ids begin with one.
const RunIDLength = 36

// NewRunID returns an id for a run of flow. The ids that one process makes only ever rise.
func NewRunID(flow string) string {
	return withPartition(uuid.Must(uuid.NewV7()), FlowPartition(flow))
}

// DerivedRunID is NewRunID with no clock and no randomness. The serial orders the ids of one microsecond.
func DerivedRunID(flow string, at time.Time, serial uint64, noise [4]byte) string {
	const version7, variant = 0x7000, 0x80 << 24
	millis := at.UnixMilli()
	fraction := at.UnixMicro() % 1000 * 4096 / 1000
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], uint64(millis)<<16|version7|uint64(fraction))
	binary.BigEndian.PutUint32(id[8:], variant|uint32(serial&0xffffff))
	copy(id[12:], noise[:])
	return withPartition(id, FlowPartition(flow))
}

// withPartition writes the partition into the last digit of an id.
func withPartition(id uuid.UUID, partition int) string {
	id[15] = id[15]&0xf0 | byte(partition)
	return id.String()
}

// RunPartition returns the partition named by a run id, a task token or an inbox id.
func RunPartition(id string) (int, bool) {
	if len(id) < RunIDLength {
		return 0, false
	}
	partition := int(id[RunIDLength-1] - '0')
	return partition, partition < Partitions
}
