package run

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A finished run is archived in pieces of about this size, so that reading it costs what is read.
const (
	PieceSize = 256 << 10
	// maxRestored limits what one turn brings back from the archive.
	maxRestored = 64 << 20
	// keptPieces bounds those that one read holds.
	keptPieces = 16
)

// Pack returns the run's records from one on, as many as make a piece, and describes that. The last piece has the header.
func (r *Run) Pack(from int) (record.Packed, protocol.Piece) {
	packed, piece := record.Packed{ID: r.ID}, protocol.Piece{From: from, To: from}
	files, total := map[string]bool{}, r.recordCount()
	add := func(data []byte) []byte {
		piece.Size += len(data)
		for _, id := range jsonvalue.FileIDs(data) {
			files[id] = true
		}
		return data
	}
	for piece.To < total && piece.Size < PieceSize {
		keys := r.recordKeys(piece.To, min(piece.To+r.recordsPerRead(), total))
		for i, raw := range r.env.state.Encoded(keys) {
			packed.Records = append(packed.Records, record.Raw{Key: keys[i], Data: add(raw)})
		}
		piece.To += len(keys)
	}
	piece.More = piece.To < total
	if !piece.More {
		packed.Header = add(state.Must(r.MarshalMsg(nil)))
	}
	piece.Files = slices.Sorted(maps.Keys(files))
	return packed, piece
}

func (r *Run) recordsPerRead() int {
	const most = 256
	return min(max(PieceSize/max(r.Body.Largest, 1), 1), most)
}

// Archived takes note of a piece that a chunk holds. With the last, it leaves only the header in the store, and reports true.
func (r *Run) Archived(chunk uint64, piece protocol.Piece) bool {
	var covered int
	if last := len(r.Pieces) - 1; last >= 0 {
		covered = r.Pieces[last].To
	}
	// A new owner begins again with the first piece, and cuts in the same places.
	if piece.From != covered {
		return false
	}
	for _, id := range piece.Files {
		r.Files = jsonvalue.AppendFileID(r.Files, id)
	}
	if piece.More {
		r.Pieces = append(r.Pieces, record.Piece{Chunk: chunk, To: piece.To, Size: piece.Size})
		r.env.state.Put(r.ID, r)
		return false
	}
	for _, key := range r.recordKeys(0, r.recordCount()) {
		r.env.state.Delete(key)
	}
	r.Archive = chunk
	r.Body, r.pages, r.scratch = nil, nil, nil
	r.env.state.Shelve(r.ID, r)
	return true
}

// archived reads the records of a run that has left the store.
type archived struct {
	// earlier are the pieces before the one in the chunk last.
	earlier []record.Piece
	last    uint64
	fetch   func(chunk uint64) *record.Packed
	held    map[uint64]map[string][]byte
}

// Unpack returns an archived run for reading, or nil if its chunks are gone. It must be restored before it is changed.
func Unpack(header *Run, fetch func(chunk uint64) *record.Packed) *Run {
	packed := fetch(header.Archive)
	// The oldest chunks go first.
	if packed == nil || header.Pieces != nil && fetch(header.Pieces[0].Chunk) == nil {
		return nil
	}
	r := state.Decode[Run](packed.ID, packed.Header)
	r.archived = &archived{earlier: header.Pieces, last: header.Archive, fetch: fetch, held: map[uint64]map[string][]byte{}}
	r.archived.hold(header.Archive, packed)
	return r
}

func (a *archived) hold(chunk uint64, packed *record.Packed) {
	if packed == nil {
		panic(fmt.Sprintf("the archive no longer holds chunk %d", chunk))
	}
	if len(a.held) == keptPieces {
		clear(a.held)
	}
	a.held[chunk] = make(map[string][]byte, len(packed.Records))
	for _, raw := range packed.Records {
		a.held[chunk][raw.Key] = raw.Data
	}
}

// read returns a record by its place among all the run's, and its key.
func (a *archived) read(place int, key string) []byte {
	chunk := a.last
	if at := sort.Search(len(a.earlier), func(i int) bool { return a.earlier[i].To > place }); at < len(a.earlier) {
		chunk = a.earlier[at].Chunk
	}
	if a.held[chunk] == nil {
		a.hold(chunk, a.fetch(chunk))
	}
	return a.held[chunk][key]
}

// Restore brings an archived run back into the store.
func (r *Run) Restore() *wire.Error {
	if r.archived == nil {
		return nil
	}
	var size int
	for _, piece := range r.archived.earlier {
		size += piece.Size
	}
	if size > maxRestored {
		const format = "the run is archived with %d MiB of data, and only up to %d MiB can be brought back; start a new run"
		return wire.Errorf(wire.TooLarge, format, size>>20, maxRestored>>20)
	}
	for place, key := range r.recordKeys(0, r.recordCount()) {
		r.env.state.Restore(key, r.archived.read(place, key))
	}
	r.archived, r.pages = nil, nil
	r.Touch()
	return nil
}
