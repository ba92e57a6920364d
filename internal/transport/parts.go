package transport

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
)

// A message that is larger than the broker allows travels in parts.

const (
	// maxPart keeps messages small on a broker that allows large ones.
	maxPart = 1 << 20
	// maxWhole is more than any message that Braid assembles.
	maxWhole = 1 << 30
	// PartsWindow is how long before the message that names it a part may have been stored.
	PartsWindow = 5 * time.Minute
)

func (l *Link) split(data []byte) [][]byte {
	const forHeaders = 8 << 10
	limit := int(min(l.Conn.MaxPayload(), maxPart))
	if size := max(limit-forHeaders, limit/2, 1); len(data) > size {
		return slices.Collect(slices.Chunk(data, size))
	}
	return [][]byte{data}
}

func partLabel(number, total int) string { return fmt.Sprintf("%d/%d", number, total) }

func partOf(subject string, data []byte, number, total int) *nats.Msg {
	return &nats.Msg{Subject: subject, Data: data, Header: nats.Header{protocol.HeaderPart: {partLabel(number, total)}}}
}

type listener struct {
	handle func(*nats.Msg)
	// partial holds, by message, the parts that have come.
	partial map[string]*assembly
}

type assembly struct {
	parts [][]byte
}

func (l *listener) receive(msg *nats.Msg) {
	label := msg.Header.Get(protocol.HeaderPart)
	if label == "" {
		l.handle(msg)
		return
	}
	var part, total int
	var id string
	if _, err := fmt.Sscanf(label, "%d/%d %s", &part, &total, &id); err != nil {
		return
	}
	// Messages that lost a part are never finished; their sender is asked again.
	if l.partial == nil || len(l.partial) > 2*protocol.Partitions {
		l.partial = map[string]*assembly{}
	}
	if part == 1 {
		l.partial[id] = &assembly{}
	}
	whole := l.partial[id]
	if whole == nil || len(whole.parts)+1 != part {
		return
	}
	whole.parts = append(whole.parts, msg.Data)
	if part == total {
		delete(l.partial, id)
		l.handle(&nats.Msg{Data: slices.Concat(whole.parts...)})
	}
}

// Respond sends a message to an inbox. Any other subject is ignored, since entries name theirs freely.
func (l *Link) Respond(inbox string, message any) error {
	if !strings.HasPrefix(inbox, nats.InboxPrefix) {
		return nil
	}
	data, err := protocol.Marshal(message)
	if err != nil {
		return err
	}
	parts := l.split(data)
	if len(parts) == 1 {
		return l.Conn.Publish(inbox, data)
	}
	id := strings.TrimPrefix(nats.NewInbox(), nats.InboxPrefix)
	for i, part := range parts {
		header := nats.Header{protocol.HeaderPart: {partLabel(i+1, len(parts)) + " " + id}}
		if err := l.Conn.PublishMsg(&nats.Msg{Subject: inbox, Data: part, Header: header}); err != nil {
			return err
		}
	}
	return nil
}

// Prepare returns the message that stores data on a stream's subject. If data needs several, all but that last one are stored now.
func (l *Link) Prepare(ctx context.Context, subject string, data []byte) (*nats.Msg, error) {
	parts := l.split(data)
	last := &nats.Msg{Subject: subject, Data: parts[len(parts)-1]}
	var sequences []string
	for i, part := range parts[:len(parts)-1] {
		seq, err := l.publish(ctx, partOf(protocol.Parts(subject), part, i+1, len(parts)))
		if err != nil {
			return nil, err
		}
		sequences = append(sequences, strconv.FormatUint(seq, 10))
	}
	if sequences != nil {
		last.Header = nats.Header{protocol.HeaderParts: {strings.Join(sequences, ",")}}
	}
	return last, nil
}

// Store puts data of any size on a stream's subject, and returns its sequence.
func (l *Link) Store(ctx context.Context, subject string, data []byte) (uint64, error) {
	msg, err := l.Prepare(ctx, subject, data)
	if err != nil {
		return 0, err
	}
	return l.publish(ctx, msg)
}

func (l *Link) publish(ctx context.Context, msg *nats.Msg) (uint64, error) {
	ack, err := l.JetStream.PublishMsg(ctx, msg)
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// Whole returns the data that a stored message ends, or jetstream.ErrMsgNotFound if it names what is no part of it.
func Whole(ctx context.Context, stream jetstream.Stream, last *jetstream.RawStreamMsg) ([]byte, error) {
	sequences := last.Header.Get(protocol.HeaderParts)
	if sequences == "" {
		return last.Data, nil
	}
	var parts [][]byte
	size := 0
	for text := range strings.SplitSeq(sequences, ",") {
		seq, err := strconv.ParseUint(text, 10, 64)
		if err != nil || seq == 0 || seq >= last.Sequence {
			return nil, jetstream.ErrMsgNotFound
		}
		part, err := stream.GetMsg(ctx, seq)
		if err != nil {
			return nil, err
		}
		if part.Subject != protocol.Parts(last.Subject) || last.Time.Sub(part.Time) > PartsWindow || size > maxWhole {
			return nil, jetstream.ErrMsgNotFound
		}
		parts = append(parts, part.Data)
		size += len(part.Data)
	}
	return slices.Concat(append(parts, last.Data)...), nil
}
