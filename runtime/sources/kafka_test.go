package sources_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/executors/mq/kafka"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/wire"
)

// The broker is franz-go's stand-in, which speaks Kafka's protocol on loopback.
func TestKafka(t *testing.T) {
	t.Parallel()
	secure := newMutual(t)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders", "keyed"),
		kfake.TLS(secure.config), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "braid", password))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	address := cluster.ListenAddrs()[0]
	client, err := kafka.NewClient(&connections.Connection{URL: address, SASL: "scram-sha-512", Username: "braid", Password: password, TLSConfig: secure.config},
		kgo.ProducerBatchMaxBytes(4<<20), kgo.ConsumeTopics("keyed"))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	b := broker{
		connection: fmt.Sprintf(`type: kafka, url: %q, sasl: scram-sha-512, username: braid, password: "${secrets.BROKER}"`, address) + secure.keys(),
		source:     "topic: orders, group: readers",
		put: func(id, body string) {
			record := &kgo.Record{Topic: "orders", Value: []byte(body), Headers: []kgo.RecordHeader{{Key: "ce_id", Value: []byte(id)}, {Key: "traceparent", Value: []byte(traceparent)}}}
			require.NoError(t, client.ProduceSync(t.Context(), record).FirstErr())
		},
		rewind: func() {
			deleted, err := (&kmsg.DeleteGroupsRequest{Groups: []string{"readers"}}).RequestWith(t.Context(), client)
			require.NoError(t, err)
			require.Zero(t, deleted.Groups[0].ErrorCode)
		},
	}
	testBroker(t, b)

	r := b.target(t)
	require.JSONEq(t, `{"topic":"keyed","partition":0,"offset":0}`, string(r.send("keyed", "key: 9007199254740993, body: [1]", wire.Completed).Output))
	record := client.PollRecords(t.Context(), 1).Records()[0]
	require.Equal(t, "9007199254740993 [1]", fmt.Sprintf("%s %s", record.Key, record.Value))
	require.Regexp(t, "Idempotency-Key [^ ]+/send/", fmt.Sprintf("%s", record.Headers))
	require.Contains(t, r.send("keyed", "mode: request", wire.Failed).Error, "Kafka has no replies")
	require.Contains(t, r.send("absent", "body: 1", wire.Failed).Error, "UNKNOWN_TOPIC")

	misspelt := b
	misspelt.source = "topic: odrers"
	stop := r.read(misspelt)
	r.awaitLog("the topic odrers: UNKNOWN_TOPIC")
	stop()

	r.noticesOutage(b, cluster.Close, "cannot reach Kafka")
}

func TestKafkaFromLatestLosesNothingOverARestart(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(3, "orders"))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	address := cluster.ListenAddrs()[0]
	client, err := kafka.NewClient(&connections.Connection{URL: address}, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	put := func(partition int32, body string) {
		record := &kgo.Record{Topic: "orders", Partition: partition, Value: []byte(body)}
		require.NoError(t, client.ProduceSync(t.Context(), record).FirstErr())
	}
	b := broker{connection: fmt.Sprintf("type: kafka, url: %q", address), source: "topic: orders, group: readers, from: latest"}
	r := b.target(t)

	put(1, `{"id":"too early"}`)
	stop := r.read(b)
	testbed.Eventually(t, "each partition has a commit", func() bool {
		commits, _ := kadm.NewClient(client).FetchOffsets(t.Context(), "readers")
		return len(commits["orders"]) == 3
	})
	stop()

	missed := []string{`{"id":0}`, `{"id":1}`, `{"id":2}`}
	for partition, body := range missed {
		put(int32(partition), body)
	}
	defer r.read(b)()
	for _, body := range missed {
		r.started(body)
	}
	require.ElementsMatch(t, missed, r.started(missed[0]))
}
