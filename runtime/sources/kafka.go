package sources

import (
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braidflow/braid/executors/mq/kafka"
)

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
	if err := client.Ping(ctx); err != nil {
		return fmt.Errorf("cannot reach Kafka: %w", err)
	}
	for {
		fetched := client.PollRecords(ctx, batch)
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
		if err := fetched.Err(); err != nil {
			return err
		}
	}
}
