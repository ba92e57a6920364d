package broker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/transport"
)

// A stream is copied with JetStream's own snapshots, which keep each message's sequence and time.

// A Snapshot describes the stream whose chunks follow.
type Snapshot struct {
	Config jetstream.StreamConfig `json:"config"`
	State  json.RawMessage        `json:"state"`
}

// call sends a request to JetStream, and decodes the answer into result.
func call(ctx context.Context, l *transport.Link, subject string, request []byte, result any) error {
	answer, err := l.Conn.RequestWithContext(ctx, subject, request)
	// A cluster names the subject for a restore's chunks before all its nodes have heard of it.
	for began := time.Now(); errors.Is(err, nats.ErrNoResponders) && time.Since(began) < askPatience; {
		time.Sleep(10 * time.Millisecond)
		answer, err = l.Conn.RequestWithContext(ctx, subject, request)
	}
	if err != nil || len(answer.Data) == 0 {
		return err
	}
	var status struct{ Error *jetstream.APIError }
	if err := json.Unmarshal(answer.Data, &status); err != nil {
		return err
	} else if status.Error != nil {
		return status.Error
	}
	return json.Unmarshal(answer.Data, result)
}

// SaveStream hands a stream's description to begin, and then its chunks to chunk.
func SaveStream(ctx context.Context, l *transport.Link, name string, begin func(*Snapshot) error, chunk func([]byte) error) error {
	chunks, err := l.Conn.SubscribeSync(nats.NewInbox())
	if err != nil {
		return err
	}
	defer func() { _ = chunks.Unsubscribe() }()
	var snapshot Snapshot
	request := fmt.Appendf(nil, `{"deliver_subject":%q,"no_consumers":true}`, chunks.Subject)
	if err := call(ctx, l, jetstream.DefaultAPIPrefix+"STREAM.SNAPSHOT."+name, request, &snapshot); err != nil {
		return err
	}
	for err = begin(&snapshot); err == nil; {
		msg, failed := chunks.NextMsgWithContext(ctx)
		if failed != nil {
			return failed
		}
		if status := msg.Header.Get("Status"); len(msg.Data) == 0 && status != "" && status != "204" {
			return fmt.Errorf("the snapshot broke off: %s", msg.Header.Get("Description"))
		} else if len(msg.Data) == 0 {
			return nil
		}
		err = chunk(msg.Data)
		if err == nil && msg.Reply != "" {
			err = msg.Respond(nil)
		}
	}
	return err
}

// LoadStream creates a stream from a snapshot. Give each chunk to the function that it returns, and then nil.
func LoadStream(ctx context.Context, l *transport.Link, snapshot Snapshot, options StreamOptions) (func([]byte) error, error) {
	name := snapshot.Config.Name
	wanted := options.config(l, name)
	snapshot.Config.Replicas = wanted.Replicas
	snapshot.Config.PersistMode = wanted.PersistMode
	request, err := json.Marshal(snapshot)
	if err != nil {
		return nil, err
	}
	var begun struct {
		Subject string `json:"deliver_subject"`
	}
	if err := call(ctx, l, jetstream.DefaultAPIPrefix+"STREAM.RESTORE."+name, request, &begun); err != nil {
		return nil, err
	}
	return func(chunk []byte) error { return call(ctx, l, begun.Subject, chunk, &struct{}{}) }, nil
}
