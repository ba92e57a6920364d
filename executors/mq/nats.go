package mq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/executors/internal/call"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/link"
)

// ackPatience ends the wait when only a plain subscriber listens, which never acknowledges.
const ackPatience = 5 * time.Second

var (
	errDown      = errors.New("the connection to NATS is down")
	errNobody    = errors.New("nothing listens on the subject")
	errNotStored = errors.New("no JetStream stream stored the message; add the subject to a stream, or use mode: request")
)

// DialNATS connects to the server of a named connection.
func DialNATS(c *connections.Connection, namespace protocol.Namespace) (*link.Link, error) {
	options := []nats.Option{nats.UserInfo(c.Username, c.Password), nats.Token(c.Token)}
	if c.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(c.CredentialsFile))
	}
	if c.TLSConfig != nil {
		options = append(options, nats.Secure(c.TLSConfig))
	}
	return link.Dial(c.URL, string(namespace), options...)
}

// NATS returns the target of a named connection. It connects when it is first used.
// The server may be Braid's own under another name, so the subjects of the namespace are refused there too.
func NATS(connection *connections.Connection, namespace protocol.Namespace) Target {
	return &namedServer{connection: connection, namespace: namespace}
}

type namedServer struct {
	connection *connections.Connection
	namespace  protocol.Namespace
	mutex      sync.Mutex
	link       *link.Link
}

func (s *namedServer) connect() (_ natsServer, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.link == nil || s.link.Conn.IsClosed() {
		s.link, err = DialNATS(s.connection, s.namespace)
	}
	return natsServer{s.link}, err
}

func (s *namedServer) Publish(ctx context.Context, message *Message) (any, error) {
	server, err := s.connect()
	if err != nil {
		return nil, err
	}
	return server.Publish(ctx, message)
}

func (s *namedServer) Request(ctx context.Context, message *Message) ([]byte, error) {
	server, err := s.connect()
	if err != nil {
		return nil, err
	}
	return server.Request(ctx, message)
}

func (s *namedServer) MaxBody() (int64, error) {
	server, err := s.connect()
	if err != nil {
		return 0, err
	}
	return server.MaxBody()
}

func (s *namedServer) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.link != nil {
		s.link.Close()
	}
	return nil
}

// natsServer sends over a link that it does not own.
type natsServer struct{ link *link.Link }

func (natsServer) Close() error { return nil }

func (s natsServer) MaxBody() (int64, error) {
	if !s.link.Conn.IsConnected() {
		return 0, errDown
	}
	return s.link.Conn.MaxPayload(), nil
}

func (s natsServer) Publish(ctx context.Context, message *Message) (any, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, ackPatience, errNotStored)
	defer cancel()
	message.Headers.Default(nats.MsgIdHdr, message.ID)
	reply, err := s.ask(ctx, message, true)
	if errors.Is(err, errNobody) {
		return nil, errNotStored
	} else if err != nil {
		return nil, err
	}
	var ack struct {
		jetstream.PubAck
		Error *jetstream.APIError `json:"error"`
	}
	if err := json.Unmarshal(reply.Data, &ack); err != nil {
		return nil, errNotStored
	} else if ack.Error != nil {
		return nil, fmt.Errorf("the stream %s refused the message: %s", ack.Stream, ack.Error.Description)
	}
	return ack.PubAck, nil
}

func (s natsServer) Request(ctx context.Context, message *Message) ([]byte, error) {
	reply, err := s.ask(ctx, message, false)
	if err != nil {
		return nil, err
	}
	// This is how NATS services report a failure. Its codes follow HTTP's.
	text := reply.Header.Get("Nats-Service-Error")
	code := reply.Header.Get("Nats-Service-Error-Code")
	if text != "" || code != "" {
		status, _ := strconv.Atoi(code)
		failure := fmt.Errorf("the service failed: %s %s%s", code, text, call.Excerpt(reply.Data))
		return nil, &executors.Failure{Err: failure, Permanent: !call.Retryable(status, message.attempt)}
	}
	return reply.Data, nil
}

var streamAck = regexp.MustCompile(`^\{("error":\{.*\},\s*)?"stream":"[^"]*",\s*("domain":"[^"]*",\s*)?"seq":\s*\d+` +
	`(,\s*"(duplicate|domain|val|batch|count)":[^,]*)*\}$`)

// ask returns the first answer of a stream, or the first of a subscriber. One subject can have both.
func (s natsServer) ask(ctx context.Context, message *Message, ofStream bool) (*nats.Msg, error) {
	msg, err := s.prepare(ctx, message)
	if err != nil {
		return nil, err
	}
	answers := make(chan *nats.Msg, 1)
	inbox, stop := (*transport.Link)(s.link).Listen(func(answer *nats.Msg) {
		if isNobody(answer) || streamAck.Match(answer.Data) == ofStream {
			select {
			case answers <- answer:
			default:
			}
		}
	})
	defer stop()
	// A message that waited in the client's buffer would go out after its attempt had failed.
	msg.Reply = inbox
	if !s.link.Conn.IsConnected() {
		return nil, errDown
	}
	if err := s.link.Conn.PublishMsg(msg); errors.Is(err, nats.ErrMaxPayload) {
		return nil, call.Invalid("the message is %d bytes, and the server takes %d", msg.Size(), s.link.Conn.MaxPayload())
	} else if err != nil {
		return nil, err
	}
	select {
	case answer := <-answers:
		if isNobody(answer) {
			return nil, errNobody
		}
		return answer, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func isNobody(answer *nats.Msg) bool {
	return len(answer.Data) == 0 && answer.Header.Get("Status") == "503"
}

func (s natsServer) prepare(ctx context.Context, message *Message) (msg *nats.Msg, err error) {
	if err := checkSubject(message.To, s.link.Namespace); err != nil {
		return nil, err
	}
	msg = &nats.Msg{Subject: message.To, Data: message.Body, Header: nats.Header{}}
	// An event goes into the log and the store.
	isEvent := strings.HasPrefix(message.To, s.link.Namespace.Event(""))
	if isEvent && json.Valid(msg.Data) {
		if msg.Data, err = secrets.RedactFor(ctx, s.link, message.token, msg.Data); err != nil {
			return nil, err
		}
	} else if isEvent {
		msg.Data = []byte(secrets.Redact(string(msg.Data)))
	}
	for name, value := range message.Headers {
		lower := strings.ToLower(name)
		harmless := lower == "nats-msg-id" || lower == "nats-ttl" || strings.HasPrefix(lower, "nats-expected-")
		// Others tell the server to purge a stream, or to publish on a subject that they name.
		if strings.HasPrefix(lower, "nats-") && !harmless {
			return nil, call.Invalid("the header %s would instruct the NATS server", name)
		}
		if isEvent && !strings.HasPrefix(value, message.ID) && name != call.HeaderToken && name != call.HeaderTrace {
			value = secrets.Redact(value)
		}
		msg.Header.Set(name, value)
	}
	return msg, nil
}

func checkSubject(subject string, namespace protocol.Namespace) error {
	// A longer line makes the server drop the connection.
	const maxSubject = 2048
	tokens := strings.Split(subject, ".")
	switch {
	case len(subject) > maxSubject:
		return call.Invalid("a subject may be %d bytes long", maxSubject)
	case slices.ContainsFunc(tokens, func(token string) bool {
		hasSpace := strings.ContainsFunc(token, func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
		return token == "" || token == "*" || token == ">" || hasSpace
	}):
		return call.Invalid("a subject is words joined by dots, with no spaces or wildcards")
	case subject[0] == '$' || slices.Contains([]string{"_INBOX", "_R_", "_GR_"}, tokens[0]):
		return call.Invalid("the subject is the NATS server's own")
	case (tokens[0] == string(namespace) || tokens[0] == string(protocol.DefaultNamespace)) &&
		(len(tokens) < 3 || tokens[1] != "events"):
		return call.Invalid("the subject is Braid's own; under %s, a node may publish only to %[1]s.events.NAME", tokens[0])
	}
	return nil
}
