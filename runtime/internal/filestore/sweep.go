package filestore

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/blob"
)

const (
	// marksName is the object that keeps the marks, so that restarts do not put a file's end off for ever.
	marksName = "unused/files"
	// sweepsToDelete is how many sweeps in a row must find a file unused. One can miss a value that is on the move,
	// and the first after an outage comes before workers have reported.
	sweepsToDelete = 3
)

// A mark says since when nothing has held a file, and nothing has been added to it.
type mark struct {
	Since   time.Time `json:"since"`
	Objects int       `json:"objects"`
}

// A Sweeper deletes the files, finished or not, that nothing has held for a while. It is not safe for concurrent use.
type Sweeper struct {
	Store Store
	// Grace is how long a file outlasts its last holder, or its last chunk.
	Grace time.Duration
	// Holders shows all the data that may hold a file's value. After an error, what it showed counts for nothing.
	Holders func(ctx context.Context, show func([]byte)) error
	// misses counts the sweeps in a row that have found a file unused.
	misses map[string]int
}

// Sweep looks once at all files.
func (s *Sweeper) Sweep(ctx context.Context, now time.Time) error {
	misses := s.misses
	s.misses = map[string]int{}
	unused, err := s.unused(ctx)
	if err != nil {
		return err
	}
	earlier, err := s.loadMarks(ctx)
	if err != nil {
		return err
	}
	marks := map[string]mark{}
	var fault error
	for id, objects := range unused {
		marks[id] = earlier[id]
		s.misses[id] = misses[id] + 1
		switch {
		case marks[id].Objects != objects:
			marks[id] = mark{Since: now, Objects: objects}
			s.misses[id] = 1
		case s.misses[id] >= sweepsToDelete && now.Sub(marks[id].Since) >= s.Grace:
			if err := s.Store.delete(ctx, id); err != nil {
				fault = err
				continue
			}
			delete(marks, id)
		}
	}
	if maps.Equal(marks, earlier) {
		return fault
	}
	return errors.Join(fault, s.saveMarks(ctx, marks))
}

// unused counts the objects of each file that nothing holds.
func (s *Sweeper) unused(ctx context.Context) (map[string]int, error) {
	objects := map[string]int{}
	for object, err := range s.Store.Blobs.List(ctx, Prefix) {
		if err != nil {
			return nil, err
		}
		if id, _, _ := strings.Cut(strings.TrimPrefix(object.Name, Prefix), "/"); protocol.IsFileID(id) {
			objects[id]++
		}
	}
	if len(objects) == 0 {
		return nil, nil
	}
	err := s.Holders(ctx, func(data []byte) {
		for _, id := range jsonvalue.FileIDs(data) {
			delete(objects, id)
		}
	})
	return objects, err
}

// loadMarks takes lost marks for none, which only keeps files longer.
func (s *Sweeper) loadMarks(ctx context.Context) (marks map[string]mark, err error) {
	data, err := s.Store.Blobs.Get(ctx, marksName)
	if blob.Lost(err) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &marks)
	}
	return marks, err
}

// saveMarks deletes first, so that a failure leaves no mark on a file that is held again.
func (s *Sweeper) saveMarks(ctx context.Context, marks map[string]mark) error {
	if err := s.Store.Blobs.Delete(ctx, marksName); err != nil || len(marks) == 0 {
		return err
	}
	return s.Store.Blobs.Put(ctx, marksName, protocol.MustMarshal(marks))
}
