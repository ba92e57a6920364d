package mq

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// HeaderCallbackSubject names, on a callback's message, the subject that takes the report.
const HeaderCallbackSubject = "Braid-Callback-Subject"

func callbackSubject(namespace protocol.Namespace) string { return string(namespace) + ".callbacks" }

// ListenForCallbacks takes the reports that services send over NATS, until stop is called.
// A request {token, output} or {token, error, permanent} is answered {} once it is stored, or else {error: {code, message}}.
func ListenForCallbacks(l *link.Link) (stop func() error, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	slots := make(chan struct{}, executors.DefaultSlots)
	subscription, err := l.Conn.QueueSubscribe(callbackSubject(l.Namespace), "braid", func(msg *nats.Msg) {
		slots <- struct{}{}
		go func() {
			defer func() { <-slots }()
			var answer protocol.Reply
			if err := report(ctx, l, msg.Data); err != nil && !errors.As(err, &answer.Error) {
				answer.Error = wire.Errorf(wire.Unavailable, "%v", err)
			}
			_ = (*transport.Link)(l).Respond(msg.Reply, &answer) // a service that gets no answer asks again
		}()
	})
	if err != nil {
		cancel()
		return nil, err
	}
	return func() error {
		_ = subscription.Unsubscribe() // it fails only on a closed connection
		cancel()
		return nil
	}, nil
}

func report(ctx context.Context, l *link.Link, data []byte) error {
	var given struct {
		Token, Code string
		Output      json.RawMessage
		Error       *string
		Permanent   bool
	}
	if err := json.Unmarshal(data, &given); err != nil || !utf8.Valid(data) {
		return wire.Errorf(wire.Invalid, "a report is a JSON object with a token, and an output or an error's text")
	}
	partition, ok := protocol.RunPartition(given.Token)
	if !ok {
		return wire.Errorf(wire.NotFound, "no task has this token")
	}
	output, err := secrets.RedactFor(ctx, l, given.Token, given.Output)
	if err != nil {
		return err
	}
	outcome := wire.Report{Token: given.Token, Output: output}
	if given.Error != nil && (*given.Error != "" || given.Output == nil) {
		reason := cmp.Or(secrets.Redact(*given.Error), "the service gave no reason")
		outcome = wire.Report{Token: given.Token, Error: reason, Code: secrets.Redact(given.Code), Permanent: given.Permanent}
	}
	entry := &protocol.Entry{Exchange: &protocol.Exchange{Reports: []wire.Report{outcome}}}
	reply, err := (*transport.Link)(l).Append(ctx, partition, entry)
	if err != nil {
		return err
	}
	if refusal := reply.Exchange.Refused[given.Token]; refusal != nil {
		return refusal
	}
	return nil
}
