package ledger

import (
	"context"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler"
)

// A Chunk is some finished runs, packed for the archive.
type Chunk struct {
	data []byte
	runs []protocol.ArchivedRun
}

// PackChunks packs finished runs into at most limit chunks, and returns the runs that are left.
func (l *Ledger) PackChunks(finished []scheduler.Finished, limit int) ([]Chunk, []scheduler.Finished, error) {
	var chunks []Chunk
	for len(finished) > 0 && len(chunks) < limit {
		data, runs, rest, err := l.Pack(finished)
		if err != nil {
			return nil, nil, err
		}
		if data != nil {
			chunks = append(chunks, Chunk{data, runs})
		}
		finished = rest
	}
	return chunks, finished, nil
}

// Store archives the chunk, and returns the entry by which the store then drops its runs.
func (c Chunk) Store(ctx context.Context, archive Archive) (*protocol.Entry, error) {
	seq, err := archive.Archive(ctx, c.data)
	if err != nil {
		return nil, err
	}
	return &protocol.Entry{Archived: &protocol.Archived{Seq: seq, Runs: c.runs}}, nil
}
