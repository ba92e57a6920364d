// Package kafka lets mq nodes publish to Kafka. A node's ref is the topic.
package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/executors/internal/call"
	"github.com/braidflow/braid/executors/mq"
)

// NewClient returns a client of a connection's brokers. It connects when it is first used.
func NewClient(c *connections.Connection, options ...kgo.Opt) (*kgo.Client, error) {
	options = append(options, kgo.SeedBrokers(c.Addresses()...), kgo.ClientID("braid"))
	if c.TLSConfig != nil {
		options = append(options, kgo.DialTLSConfig(c.TLSConfig))
	}
	switch salted := (scram.Auth{User: c.Username, Pass: c.Password}); {
	case c.SASL == "scram-sha-256":
		options = append(options, kgo.SASL(salted.AsSha256Mechanism()))
	case c.SASL == "scram-sha-512":
		options = append(options, kgo.SASL(salted.AsSha512Mechanism()))
	case c.Username != "":
		options = append(options, kgo.SASL(plain.Auth{User: c.Username, Pass: c.Password}.AsMechanism()))
	}
	return kgo.NewClient(options...)
}

// New returns the target of a named connection.
func New(c *connections.Connection) (mq.Target, error) {
	// At the library's own pace, an attempt would take nine seconds to learn that its topic does not exist.
	const betweenLookups = 250 * time.Millisecond
	client, err := NewClient(c, kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ProducerLinger(0),
		kgo.RecordDeliveryTimeout(call.DefaultTimeout/2), kgo.MetadataMinAge(betweenLookups))
	return target{client}, err
}

// A Receipt says where Kafka stored a message.
type Receipt struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

type target struct{ client *kgo.Client }

func (t target) Publish(ctx context.Context, message *mq.Message) (any, error) {
	record := &kgo.Record{Topic: message.To, Key: message.Key, Value: message.Body}
	for name, value := range message.Headers {
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
	}
	done := make(chan error, 1)
	// The end of one record's context would fail the other tasks' records in its batch.
	t.client.TryProduce(context.WithoutCancel(ctx), record, func(_ *kgo.Record, err error) { done <- err })
	select {
	case err := <-done:
		if refusal, ok := errors.AsType[*kerr.Error](err); ok && !refusal.Retriable {
			return nil, executors.Permanent(err)
		} else if err != nil {
			return nil, err
		}
		return Receipt{record.Topic, record.Partition, record.Offset}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (target) Request(context.Context, *mq.Message) ([]byte, error) {
	return nil, call.Invalid("Kafka has no replies; use mode: callback")
}

// MaxBody is the client's limit on a batch, which fits a broker's default.
func (t target) MaxBody() (int64, error) {
	limit, _ := t.client.OptValue(kgo.ProducerBatchMaxBytes).(int32)
	return int64(limit), nil
}

func (t target) Close() error {
	t.client.Close()
	return nil
}
