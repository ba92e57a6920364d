package broker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// pullBatch is below the max_request_batch that servers are usually given.
	pullBatch  = 500
	pullExpiry = 30 * time.Second
	// anySize is more than a stream stores in one message.
	anySize = 64 << 20
	// tooLarge is the server's word that the next message does not fit what is left of a request.
	tooLarge = "Message Size Exceeds MaxBytes"
)

// errNoneFits means that the next message must be asked for by itself.
var errNoneFits = errors.New("the next message is larger than a whole request")

// Pull hands a consumer's messages to handle, and asks for a batch more as it gets through them.
// The client library's own loop takes an empty message with a Status header for word from the server,
// so one such event would stop all after it. Here, what has a reply subject was stored, whatever it says.
func Pull(ctx context.Context, conn *nats.Conn, consumer *jetstream.ConsumerInfo, most int, handle func(*nats.Msg) error) error {
	const statuses = 2 * pullExpiry / heartbeat
	inbox, arrivals := conn.NewInbox(), make(chan *nats.Msg, most+int(statuses))
	subscription, err := conn.ChanSubscribe(inbox, arrivals)
	if err != nil {
		return err
	}
	defer func() {
		_ = subscription.Unsubscribe()
		if consumer.Config.AckPolicy != jetstream.AckNonePolicy {
			handBack(conn, arrivals)
		}
	}()
	subject := jetstream.DefaultAPIPrefix + "CONSUMER.MSG.NEXT." + consumer.Stream + "." + consumer.Name
	for batch, bytes := most, prefetch; ; {
		const format = `{"batch":%d,"max_bytes":%d,"expires":%d,"idle_heartbeat":%d}`
		if err := conn.PublishRequest(subject, inbox, fmt.Appendf(nil, format, batch, bytes, pullExpiry, heartbeat)); err != nil {
			return err
		}
		switch err := takeBatch(ctx, arrivals, batch, bytes, handle); {
		case errors.Is(err, errNoneFits):
			batch, bytes = 1, anySize
		case err != nil:
			return err
		default:
			batch, bytes = most, prefetch
		}
	}
}

// handBack returns what was fetched ahead, which would otherwise wait out its acknowledgement period
// while later messages overtook it. What it cannot return does wait.
func handBack(conn *nats.Conn, arrivals <-chan *nats.Msg) {
	for len(arrivals) > 0 {
		if msg := <-arrivals; msg.Reply != "" {
			_ = msg.Nak()
		}
	}
	_ = conn.FlushTimeout(heartbeat)
}

// takeBatch returns once the server has ended one request.
func takeBatch(ctx context.Context, arrivals <-chan *nats.Msg, batch, bytes int, handle func(*nats.Msg) error) error {
	silence := time.NewTimer(0)
	defer silence.Stop()
	for taken := 0; taken < batch && bytes != 0; {
		silence.Reset(2 * heartbeat)
		select {
		case msg := <-arrivals:
			if msg.Reply == "" {
				if taken == 0 && msg.Header.Get("Description") == tooLarge {
					return errNoneFits
				}
				if ended, err := readStatus(msg.Header); ended || err != nil {
					return err
				}
				continue
			}
			taken++
			bytes -= msg.Size()
			if err := handle(msg); err != nil {
				return err
			}
		case <-silence.C:
			// A process that was paused finds its timer and its messages due at once.
			if len(arrivals) == 0 {
				return jetstream.ErrNoHeartbeat
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// readStatus reports whether word from the server ends a request in the usual way.
func readStatus(header nats.Header) (ended bool, err error) {
	switch status, description := header.Get("Status"), header.Get("Description"); {
	case status == "100", description == "Batch Completed":
		// The first is a heartbeat. The second follows a batch whose messages have been counted.
		return false, nil
	case status == "408", description == tooLarge:
		return true, nil
	case description == "Server Shutdown":
		return true, jetstream.ErrServerShutdown
	default:
		return true, fmt.Errorf("the NATS server answers a read with %s %s", status, description)
	}
}
