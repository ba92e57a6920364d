package sources

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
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
	made := make(chan *kgo.Client, 1)
	assigned := sync.OnceValue(func() *kgo.Client { return <-made })
	client, err := kafka.NewClient(s.connection, kgo.ConsumeTopics(s.Topic), kgo.ConsumerGroup(s.group()), kgo.AutoCommitMarks(),
		kgo.ConsumeStartOffset(from), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.AdjustFetchOffsetsFn(func(ctx context.Context, offsets offsets) (offsets, error) {
			return offsets, s.commitEnds(ctx, assigned(), offsets[s.Topic])
		}))
	if err != nil {
		return err
	}
	made <- client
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

type offsets = map[string]map[int32]kgo.Offset

// commitEnds fixes where "latest" is for the partitions that have no commit yet.
// Otherwise each restart would find a new end, and pass over the records before it.
func (s *source) commitEnds(ctx context.Context, client *kgo.Client, partitions map[int32]kgo.Offset) error {
	if s.From != "latest" {
		return nil
	}
	ends, err := kadm.NewClient(client).ListCommittedOffsets(ctx, s.Topic)
	if err != nil {
		return err
	}
	var before []*kgo.Record
	for partition, offset := range partitions {
		if offset.EpochOffset().Offset >= 0 {
			continue
		}
		end, listed := ends.Lookup(s.Topic, partition)
		if !listed || end.Err != nil {
			return errors.Join(fmt.Errorf("cannot find the end of partition %d of the topic %s", partition, s.Topic), end.Err)
		}
		partitions[partition] = kgo.NewOffset().At(end.Offset)
		before = append(before, &kgo.Record{Topic: s.Topic, Partition: partition, Offset: end.Offset - 1, LeaderEpoch: -1})
	}
	return client.CommitRecords(ctx, before...)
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
