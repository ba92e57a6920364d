// Package blob keeps named objects of up to a few tens of MiB: the pieces of files, and large records.
package blob

import (
	"context"
	"errors"
	"iter"
)

// Get's errors name the object, and wrap one of these if trying again cannot help.
var (
	ErrMissing = errors.New("it is missing")
	ErrCorrupt = errors.New("it is corrupt")
)

// ErrFull is wrapped by the error of a Put for which the server has no room.
var ErrFull = errors.New("there is no room")

// Lost reports whether err says that an object is missing or corrupt, rather than out of reach.
func Lost(err error) bool { return errors.Is(err, ErrMissing) || errors.Is(err, ErrCorrupt) }

// A Store holds the objects of one namespace. It is safe for concurrent use, also by several processes.
//
// A name is words of letters, digits, "-" and "_", joined by "/", such as "files/0af3/12".
// No name may be the folder of another.
type Store interface {
	// Put stores an object, or replaces it whole. It is durable when Put returns, and data is not kept.
	Put(ctx context.Context, name string, data []byte) error
	// Get returns what Put stored.
	Get(ctx context.Context, name string) ([]byte, error)
	// Delete removes an object, if it is there.
	Delete(ctx context.Context, name string) error
	// List yields the objects under a prefix, which is empty or ends in "/", in no order. It ends after an error.
	// Objects may be deleted meanwhile. It may yield what an interrupted Put left, which Delete removes.
	List(ctx context.Context, prefix string) iter.Seq2[Object, error]
}

// An Object is what List knows of one.
type Object struct {
	Name string
}
