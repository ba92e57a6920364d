package protocol

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"regexp"

	"github.com/segmentio/encoding/json"

	"github.com/braidflow/braid/runtime/wire"
)

const (
	// ChunkSize is how many of a file's bytes each chunk but the last holds. One fits NATS's default max_payload.
	ChunkSize = 1000 << 10
	// MaxFileRequest is more than a chunk or a file's value needs.
	MaxFileRequest = ChunkSize + 16<<10
)

// Files is the subject on which any scheduler's process stores and reads files.
func (n Namespace) Files() string { return string(n) + ".files" }

var fileIDPattern = regexp.MustCompile(`^[A-Z2-7]{26}$`)

// IsFileID reports whether text has the form of a file's id.
func IsFileID(text string) bool { return fileIDPattern.MatchString(text) }

// A FileRequest has one of Put, Finish, Discard, Stat and Get. Each may be repeated.
type FileRequest struct {
	// Put stores Data as a chunk of a file that is not finished.
	Put *Chunk `json:"put,omitempty"`
	// Finish makes a file of the chunks that were put.
	Finish *wire.File `json:"finish,omitempty"`
	// Discard is the id of a file that will not be finished.
	Discard string `json:"discard,omitempty"`
	Stat    string `json:"stat,omitempty"`
	Get     *Chunk `json:"get,omitempty"`
	Data    []byte `json:"-"`
}

// A FileAnswer has the File for a Stat, and the Data for a Get.
type FileAnswer struct {
	File  *wire.File  `json:"file,omitempty"`
	Error *wire.Error `json:"error,omitempty"`
	// Again says that the error may pass by itself.
	Again bool   `json:"again,omitempty"`
	Data  []byte `json:"-"`
}

// A framed message is a line of JSON, and then bytes as they are.
type framed interface{ payload() *[]byte }

func (r *FileRequest) payload() *[]byte { return &r.Data }
func (a *FileAnswer) payload() *[]byte  { return &a.Data }

func marshalFramed(message framed) ([]byte, error) {
	line, err := json.Marshal(message)
	return bytes.Join([][]byte{line, *message.payload()}, []byte("\n")), err
}

func unmarshalFramed(data []byte, message framed) error {
	line, payload, _ := bytes.Cut(data, []byte("\n"))
	*message.payload() = payload
	return json.Unmarshal(line, message)
}

// A Chunk names one piece of a file. They count from 0.
type Chunk struct {
	File  string `json:"file"`
	Index int64  `json:"index"`
}

// Chunks returns how many chunks a file of some size has.
func Chunks(size int64) int64 { return (size + ChunkSize - 1) / ChunkSize }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers the chunk's place too, so that a chunk cannot pass for another.
func (c Chunk) checksum(data []byte) uint32 {
	place := crc32.Checksum(fmt.Appendf(nil, "%s/%d", c.File, c.Index), castagnoli)
	return crc32.Update(place, castagnoli, data)
}

// Seal appends the checksum that goes with a chunk's bytes from their writer to their reader.
func (c Chunk) Seal(data []byte) []byte { return binary.BigEndian.AppendUint32(data, c.checksum(data)) }

// Unseal returns a chunk's bytes, and whether they are those that were sealed.
func (c Chunk) Unseal(sealed []byte) (data []byte, ok bool) {
	end := len(sealed) - crc32.Size
	if end < 0 {
		return nil, false
	}
	return sealed[:end], binary.BigEndian.Uint32(sealed[end:]) == c.checksum(sealed[:end])
}
