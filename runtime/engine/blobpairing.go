package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/internal/broker"
)

// The log names the place of its objects, and an object there names the log in turn. That object also counts
// how often the place has changed, which tells a fresh copy of the objects from a place that was left.
const ownerObject = "owner"

func ownerText(log *broker.Log, moves int) string { return fmt.Sprint(log.ID(), " ", moves) }

// readOwner returns nothing for a place that no log has claimed.
func (e *Engine) readOwner(ctx context.Context) (string, error) {
	text, err := e.blobs.Get(ctx, ownerObject)
	if blob.Lost(err) {
		return "", nil
	}
	return string(text), err
}

// pairBlobs checks that the objects and the log belong together.
func (e *Engine) pairBlobs(ctx context.Context) error {
	log, err := broker.OpenLog(ctx, e.link, 0)
	if err != nil {
		return err
	}
	place, moves := log.BlobPlace()
	if place != "" && place != e.blobPlace {
		return e.moveBlobs(ctx, log)
	}
	owner, err := e.readOwner(ctx)
	if err != nil || place != "" && owner == ownerText(log, moves) {
		return err
	}
	if err := e.refuseForeignBlobs(ctx, log, owner); err != nil {
		return err
	}
	return e.claimBlobs(ctx, log, moves)
}

// followBlobs is the part of pairBlobs that a job needs which may find the log lost.
func (e *Engine) followBlobs(ctx context.Context) error {
	log, err := broker.OpenLog(ctx, e.link, 0)
	if err != nil {
		return nil //nolint:nilerr // the job deals with a log that it cannot open
	}
	if place, _ := log.BlobPlace(); place == "" || place == e.blobPlace {
		return nil
	}
	return e.moveBlobs(ctx, log)
}

// refuseForeignBlobs keeps one installation from sweeping away the objects of another.
func (e *Engine) refuseForeignBlobs(ctx context.Context, log *broker.Log, owner string) error {
	if owner == "" || strings.HasPrefix(owner, log.ID()+" ") {
		return nil
	}
	if empty, err := isEmpty(ctx, e.blobs); empty || err != nil {
		return err
	}
	return fmt.Errorf("the files in %s belong to another log; give each installation its own --namespace or "+
		"s3://BUCKET/PREFIX. Only if that other log is gone for good, run `braid recover`", e.blobPlace)
}

// moveBlobs takes a new place, if the objects were copied to it or there are none.
func (e *Engine) moveBlobs(ctx context.Context, log *broker.Log) error {
	place, moves := log.BlobPlace()
	owner, err := e.readOwner(ctx)
	if err != nil {
		return err
	}
	err = e.requireNoScheduler(ctx)
	if err == nil && owner != ownerText(log, moves) {
		err = errors.Join(e.requireEmpty(ctx, place), e.refuseForeignBlobs(ctx, log, owner))
	}
	if err != nil {
		return fmt.Errorf("files and large values are kept in %s, and cannot change to %s: %w. "+
			"Give the same --files as before, or move them with `braid backup` and `braid restore`", place, e.blobPlace, err)
	}
	return e.claimBlobs(ctx, log, moves+1)
}

func (e *Engine) requireEmpty(ctx context.Context, place string) error {
	objects, err := e.openPlace(ctx, place)
	if err != nil {
		return err
	}
	if empty, err := isEmpty(ctx, objects); empty || err != nil {
		return err
	}
	return errors.New("some are there")
}

func isEmpty(ctx context.Context, objects blob.Store) (bool, error) {
	for object, err := range objects.List(ctx, "") {
		if err != nil || object.Name != ownerObject {
			return false, err
		}
	}
	return true, nil
}

// claimBlobs writes the log first, since pairBlobs can finish from there.
func (e *Engine) claimBlobs(ctx context.Context, log *broker.Log, moves int) error {
	if err := log.SetBlobPlace(ctx, e.blobPlace, moves); err != nil {
		return err
	}
	return e.blobs.Put(ctx, ownerObject, []byte(ownerText(log, moves)))
}
