package broker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
)

type cloudEvent struct {
	SpecVersion string          `json:"specversion"`
	ID          string          `json:"id"`
	Source      string          `json:"source"`
	Data        json.RawMessage `json:"data"`
	Base64      []byte          `json:"data_base64"`
	Trace       string          `json:"traceparent"`
}

// FetchEvent is ReadEvent for a message that may end an event in parts.
func FetchEvent(ctx context.Context, l *transport.Link, stream jetstream.Stream, msg Message, name string) (protocol.Event, error) {
	data, err := confirmed(ctx, stream, func() ([]byte, error) { return l.WholeEvent(ctx, stream, msg) })
	if err != nil && !isGone(err) {
		return protocol.Event{}, err
	}
	msg.Data = data
	event := ReadEvent(msg, name)
	if err != nil {
		event.Fault = "the event's header " + protocol.HeaderParts + " names a part that is not there"
	}
	return event, nil
}

// ReadEvent makes an event of a message, which may be a CloudEvent in either of its forms.
func ReadEvent(msg Message, name string) protocol.Event {
	event := protocol.Event{Seq: msg.Sequence, Time: msg.Time, Name: name, ID: header(msg.Header, nats.MsgIdHdr)}
	event.Trace = cmp.Or(header(msg.Header, "traceparent"), header(msg.Header, "ce-traceparent"))
	event.Chain = header(msg.Header, protocol.HeaderChain)
	cloud := cloudEvent{ID: header(msg.Header, "ce-id"), Source: header(msg.Header, "ce-source")}
	data := bytes.TrimSpace(bytes.TrimPrefix(msg.Data, []byte("\ufeff")))
	if bytes.Contains(data, []byte(`"specversion"`)) {
		var whole cloudEvent
		if json.Unmarshal(data, &whole) == nil && whole.SpecVersion != "" && whole.ID != "" {
			cloud = whole
			event.Trace = cmp.Or(whole.Trace, event.Trace)
			data = whole.Data
			if data == nil {
				data = whole.Base64
			}
		}
	}
	if cloud.ID != "" {
		event.ID = cloud.Source + " " + cloud.ID
	}
	switch {
	case len(data) == 0:
	case !utf8.Valid(data):
		event.Fault = "the event is not UTF-8 text"
	case !json.Valid(data):
		event.Fault = "the event is not JSON: " + json.Unmarshal(data, new(json.RawMessage)).Error()
	default:
		event.Data = data
	}
	if event.Fault != "" {
		const kept = 4096
		event.Data, _ = json.Marshal(string(data[:min(len(data), kept)])) // a string always encodes
	}
	return event
}

// header ignores case, which NATS keeps and publishers differ in.
func header(headers nats.Header, name string) string {
	for key, values := range headers {
		if strings.EqualFold(key, name) && len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

// End describes a stream as it is now, and reports whether it then held any message after a sequence.
func End(ctx context.Context, js jetstream.JetStream, name string, after uint64) (*jetstream.StreamInfo, bool, error) {
	stream, info, err := inspect(ctx, js, name)
	if err != nil || info.State.LastSeq <= after {
		return info, false, err
	}
	first, err := next(ctx, stream, ">", after+1)
	return info, first != nil, err
}
