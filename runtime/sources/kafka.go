package sources

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braidflow/braid/executors/mq/kafka"
)

// Kafka's client waits in silence for a broker that is down, or a topic that does not exist.
// So a source that has had no record for this long looks for both.
const quiet = 3 * time.Second

func (s *source) readKafka(ctx context.Context) error {
	from := kgo.NewOffset().AtStart()
	if s.From == "latest" {
		from = from.AtEnd()
	}
	// Only records that are marked get committed: every few seconds, and when partitions move or the client closes.
	client, err := kafka.NewClient(s.connection, kgo.ConsumeTopics(s.Topic), kgo.ConsumerGroup(s.group()), kgo.AutoCommitMarks(),
		kgo.ConsumeStartOffset(from), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer client.Close()
	if err := s.checkTopic(ctx, client); err != nil {
		return err
	}
	for {
		waiting, cancel := context.WithTimeout(ctx, quiet)
		fetched := client.PollRecords(waiting, batch)
		cancel()
		for record := range fetched.RecordsAll() {
			// The time tells apart the records of a topic that was deleted and made again.
			place := fmt.Sprintf("%d-%d-%d", record.Partition, record.Offset, record.Timestamp.UnixMilli())
			m := &message{place: place, headers: map[string]string{}, body: record.Value}
			for _, header := range record.Headers {
				m.headers[strings.ToLower(header.Key)] = string(header.Value)
			}
			if _, err := s.store(ctx, m); err != nil {
				return err
			}
			client.MarkCommitRecords(record)
		}
		err = fetched.Err()
		if errors.Is(err, context.DeadlineExceeded) {
			err = s.checkTopic(ctx, client)
		}
		if err != nil {
			return err
		}
	}
}

func (s *source) checkTopic(ctx context.Context, client *kgo.Client) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := client.Ping(ctx); err != nil {
		return fmt.Errorf("cannot reach Kafka: %w", err)
	}
	request := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &s.Topic}}}
	reply, err := request.RequestWith(ctx, client)
	if err == nil && len(reply.Topics) > 0 {
		err = kerr.ErrorForCode(reply.Topics[0].ErrorCode)
	}
	if err != nil {
		return fmt.Errorf("the topic %s: %w", s.Topic, err)
	}
	return nil
}
