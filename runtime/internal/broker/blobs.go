package broker

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/blob"
)

// An object's subjects are the words of its name, and then these. No name has a "$".
const (
	objectLast = ".$.last"
	objectAll  = ".$.>"
)

// blobs keeps each object as a message in parts. Unlike in the client library's object store, a Delete leaves
// nothing behind, and List finds what an interrupted Put has left. Replaced bytes stay until the Delete.
type blobs struct {
	link    *transport.Link
	options StreamOptions
	stream  atomic.Pointer[jetstream.Stream]
}

// Blobs keeps objects in a stream, which the first Put makes if it is not there.
func Blobs(l *transport.Link, options StreamOptions) blob.Store {
	return blob.Checked(&blobs{link: l, options: options})
}

func (b *blobs) subject(name string) string {
	return b.link.Namespace.Blob(strings.ReplaceAll(name, "/", "."))
}

func (b *blobs) open(ctx context.Context) (jetstream.Stream, error) {
	if known := b.stream.Load(); known != nil {
		return *known, nil
	}
	stream, _, err := inspect(ctx, b.link.JetStream, b.link.Namespace.BlobStream())
	if err == nil {
		b.stream.Store(&stream)
	}
	return stream, err
}

func (b *blobs) Put(ctx context.Context, name string, data []byte) error {
	const accountFull, serverFull jetstream.ErrorCode = 10002, 10023
	err := b.store(ctx, name, data)
	refused, ok := errors.AsType[*jetstream.APIError](err)
	if ok && (refused.ErrorCode == accountFull || refused.ErrorCode == serverFull) {
		return fmt.Errorf("%w in JetStream: %w", blob.ErrFull, err)
	}
	return err
}

func (b *blobs) store(ctx context.Context, name string, data []byte) error {
	subject := b.subject(name) + objectLast
	_, err := b.link.Store(ctx, subject, data)
	if !errors.Is(err, jetstream.ErrNoStreamResponse) {
		return err
	}
	// This also waits for a cluster to elect the stream's leader.
	setUp, cancel := context.WithTimeout(ctx, setUpPatience)
	defer cancel()
	if err := CreateStream(setUp, b.link, b.link.Namespace.BlobStream(), b.options); err != nil {
		return err
	}
	_, err = b.link.Store(ctx, subject, data)
	return err
}

func (b *blobs) Get(ctx context.Context, name string) ([]byte, error) {
	stream, err := b.open(ctx)
	if err != nil {
		return nil, orMissing(err)
	}
	data, err := confirmed(ctx, stream, func() ([]byte, error) {
		last, err := stream.GetLastMsgForSubject(ctx, b.subject(name)+objectLast)
		if err != nil {
			return nil, err
		}
		return transport.Whole(ctx, stream, last)
	})
	return data, orMissing(err)
}

func orMissing(err error) error {
	if isGone(err) {
		return blob.ErrMissing
	}
	return err
}

func (b *blobs) Delete(ctx context.Context, name string) error {
	stream, err := b.open(ctx)
	if err == nil {
		err = stream.Purge(ctx, jetstream.WithPurgeSubject(b.subject(name)+objectAll))
	}
	if isGone(err) {
		return nil
	}
	return err
}

func (b *blobs) List(ctx context.Context, prefix string) iter.Seq2[blob.Object, error] {
	return func(yield func(blob.Object, error) bool) {
		subjects, err := b.subjects(ctx, prefix)
		if err != nil && !isGone(err) {
			yield(blob.Object{}, err)
		}
		for subject := range subjects {
			words, _, _ := strings.Cut(subject, objectLast)
			if last := words + objectLast; subject == protocol.Parts(last) && subjects[last] > 0 {
				continue
			}
			name := strings.ReplaceAll(strings.TrimPrefix(words, b.subject("")), ".", "/")
			if !yield(blob.Object{Name: name}, nil) {
				return
			}
		}
	}
}

// subjects counts the messages of each subject under a prefix. It takes a handle of its own, which Info changes.
func (b *blobs) subjects(ctx context.Context, prefix string) (map[string]uint64, error) {
	stream, _, err := inspect(ctx, b.link.JetStream, b.link.Namespace.BlobStream())
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(b.subject(prefix)+">"))
	if err != nil {
		return nil, err
	}
	return info.State.Subjects, nil
}
