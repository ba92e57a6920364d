package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/internal/broker"
)

// The places of files and large values, besides a bucket's URL.
const (
	inFolder    = "folder"
	inJetStream = "jetstream"
)

// blobPlace returns the place that the config names, in the words that the log keeps.
func (c *Config) blobPlace() (string, error) {
	switch {
	case c.Files == "" && c.NATS == "":
		return inFolder, nil
	case c.Files == "" || c.Files == inJetStream:
		return inJetStream, nil
	case !strings.HasPrefix(c.Files, "s3://"):
		return "", errors.New("--files is s3://BUCKET or jetstream; without it, files are kept with the log")
	}
	bucket, err := blob.ParseBucket(c.Files)
	if err != nil {
		return "", fmt.Errorf("--files: %w", err)
	}
	return bucket.String(), nil
}

// openBlobs opens the place of files and large values.
func (e *Engine) openBlobs(ctx context.Context) (err error) {
	if e.blobPlace, err = e.config.blobPlace(); err != nil {
		return err
	}
	e.blobs, err = e.openPlace(ctx, cmp.Or(e.config.Files, e.blobPlace))
	return err
}

func (e *Engine) openPlace(ctx context.Context, place string) (blob.Store, error) {
	namespace := string(e.Link().Namespace)
	switch {
	case place == inJetStream:
		return broker.Blobs(e.link, e.streamOptions()), nil
	case place == inFolder && e.config.NATS != "":
		return nil, errors.New("only the process that embeds NATS can reach that folder")
	case place == inFolder:
		return blob.OpenFolder(filepath.Join(e.config.DataDir, "files", namespace))
	}
	bucket, err := blob.ParseBucket(place)
	if err != nil {
		return nil, err
	}
	return bucket.Open(ctx, namespace)
}

// eraseBlobs removes all the objects of the namespace.
func (e *Engine) eraseBlobs(ctx context.Context) error {
	if e.blobPlace == inJetStream {
		return broker.DeleteStream(ctx, e.link, e.Link().Namespace.BlobStream())
	}
	for object, err := range e.blobs.List(ctx, "") {
		if err == nil {
			err = e.blobs.Delete(ctx, object.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
