// Package mq is the executor of mq nodes. It speaks NATS; its subpackages add Kafka and RabbitMQ.
package mq

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/internal/call"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/runtime/link"
)

// Type is the node type that an Executor handles.
const Type = "mq"

// A Message is what a node sends.
type Message struct {
	// To is the subject, topic or routing key.
	To string
	// ID is the same for all copies that a broker may drop as duplicates.
	ID string
	// Key chooses a Kafka partition.
	Key     []byte
	Headers call.Headers
	Body    []byte
	// token and attempt are those of the task that sends it.
	token   string
	attempt int
}

// A Target is a broker. It is used by many tasks at once.
type Target interface {
	// Publish returns once the broker has stored the message. Its receipt is the node's output.
	Publish(ctx context.Context, message *Message) (receipt any, err error)
	// Request returns the body of the reply.
	Request(ctx context.Context, message *Message) ([]byte, error)
	Close() error
}

// Config tunes an Executor. Its zero value works.
type Config struct {
	// Targets are the brokers that nodes may name as their connection. The caller closes them.
	Targets map[string]Target
	// PublicURL is where services reach the HTTP API to report on a callback.
	PublicURL string
}

// An Executor sends the messages of mq nodes.
type Executor struct {
	config     Config
	link       *link.Link
	namespaces directory
}

// New returns an Executor whose nodes use Braid's own NATS server unless they name a connection.
func New(l *link.Link, config Config) *Executor { return &Executor{config: config, link: l} }

type options struct {
	call.Options
	Key json.RawMessage `json:"key"`
	// Verbatim is set by the compiler if Body is a string that holds JSON, with its values escaped.
	Verbatim bool `json:"verbatim"`
}

// Execute sends one message.
func (e *Executor) Execute(ctx context.Context, task *executors.Task) (any, error) {
	var o options
	if err := call.Decode(task, &o); err != nil {
		return nil, err
	}
	target := Target(natsServer{e.link})
	if o.Connection != "" {
		target = e.config.Targets[o.Connection]
		if target == nil {
			return nil, call.Invalid("the file of connections has no nats, kafka or rabbitmq connection %q", o.Connection)
		}
	}
	message, err := e.compose(ctx, task, &o, target)
	if err != nil {
		return nil, err
	}
	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		span.SetAttributes(attribute.String("messaging.destination.name", secrets.Redact(task.Ref)))
	}
	ctx, deadline := o.Bound(ctx, task)
	defer deadline.End()
	mode := cmp.Or(o.Mode, "publish")
	output, err := send(ctx, target, mode, message)
	if err != nil {
		return nil, fmt.Errorf("%s to %.200q: %w", mode, secrets.Redact(task.Ref), err)
	}
	return output, nil
}

func (e *Executor) compose(ctx context.Context, task *executors.Task, o *options, target Target) (*Message, error) {
	headers, err := o.AllHeaders(ctx, task, e.config.PublicURL)
	if err != nil {
		return nil, err
	}
	headers.Default(protocol.HeaderChain, task.Chain)
	to, err := e.destination(ctx, target, task.Ref)
	if err != nil {
		return nil, err
	}
	message := &Message{To: to, ID: task.Key, Headers: headers, token: task.Token, attempt: task.Attempt}
	if o.Mode == call.Callback {
		// Each attempt has its own token, so its message is no duplicate.
		message.ID += "/" + strconv.Itoa(task.Attempt)
		headers[HeaderCallbackSubject] = callbackSubject(e.link.Namespace)
	}
	if !call.IsNull(o.Key) {
		message.Key = []byte(call.Text(o.Key))
	}
	if body := call.FileOrParts(o.Body, headers); body != nil {
		message.Body, err = load(ctx, body, target)
		return message, err
	}
	if !call.IsNull(o.Body) {
		message.Body = o.Body
		headers.Default(call.HeaderType, call.JSONType)
		if o.Verbatim || !call.IsJSON(headers.Get(call.HeaderType)) {
			message.Body = []byte(call.Text(o.Body))
		}
		message.Body, err = call.Encode(o.Body, message.Body, headers)
	}
	return message, err
}

func send(ctx context.Context, target Target, mode string, message *Message) (any, error) {
	switch mode {
	case "publish":
		return target.Publish(ctx, message)
	case call.Callback:
		_, err := target.Publish(ctx, message)
		return nil, cmp.Or(err, executors.ErrCallback)
	case "request":
		reply, err := target.Request(ctx, message)
		return readReply(reply), err
	}
	return nil, call.Invalid("the mode is publish, request or callback")
}

// readReply keeps JSON as it came. What is not even text becomes base64.
func readReply(reply []byte) any {
	switch text := call.TrimMark(reply); {
	case len(text) == 0:
		return nil
	case !utf8.Valid(text):
		return reply
	case json.Valid(text):
		return json.RawMessage(text)
	default:
		return string(text)
	}
}
