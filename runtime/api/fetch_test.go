package api_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	fetchPath = "/v1/tasks/fetch"
	fetchNow  = `{"type": "job", "lease": "1h"}`
)

// twoServers returns the API of one installation twice, each with a connection of its own.
func twoServers(t *testing.T, flows ...string) (one, other site) {
	t.Parallel()
	one = open(t, api.Config{}, flows...)
	l, err := link.Dial(one.braid.NATSURL, "")
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return one, serve(t, one.braid, api.Config{Client: client.New(l)})
}

func (s site) keyed(key any) site { return s.with("Idempotency-Key", fmt.Sprint(key)) }

// fillPartitions queues a number of tasks in each partition.
func (s site) fillPartitions(each int) {
	const flow = `{flow: %s, nodes: {work: {type: job, foreach: "${1..%d}", parallel: 1000}}}`
	filled := map[int]bool{}
	for n := 0; len(filled) < protocol.Partitions; n++ {
		id := fmt.Sprint("flow-", n)
		if partition := protocol.FlowPartition(id); !filled[partition] {
			filled[partition] = true
			s.braid.MustStart(s.braid.MustDeploy(fmt.Sprintf(flow, id, each)), nil)
		}
	}
}

func TestARepeatedFetchGetsTheSameTasksFromAnyServer(t *testing.T) {
	one, other := twoServers(t, jobFlow)
	require.Empty(t, one.keyed("k").post(fetchPath, fetchNow).is(200).tasks())
	one.start("job", "")
	first := one.keyed("k").task()
	require.Equal(t, []wire.Task{first}, other.keyed("k").post(fetchPath, fetchNow).tasks(), "with no backlog")

	one.fillPartitions(2)
	require.Equal(t, first, other.keyed("k").task(), "with a backlog in every partition")
	require.Equal(t, first, one.keyed("k").task())
	require.NotEqual(t, first.Key, other.keyed("j").task().Key)
	stranger := other.keyed("k").post(fetchPath, `{"type": "job", "worker": "stranger"}`).tasks()
	require.NotEqual(t, first.Key, stranger[0].Key)
}

func TestRacingCopiesOfFetchesLeaseEachTaskOnce(t *testing.T) {
	one, other := twoServers(t)
	const each, fetches = 12, 40
	one.fillPartitions(each)
	var copies [fetches][]<-chan reply
	for key := range copies {
		for _, server := range []site{one, other, other} {
			copies[key] = append(copies[key], server.keyed(key).later(fetchPath, `{"type": "job", "max": 2, "lease": "1h"}`))
		}
	}
	var leased []wire.Task
	for _, replies := range copies {
		tasks := (<-replies[0]).is(200).tasks()
		require.Len(t, tasks, 2)
		for _, repeat := range replies[1:] {
			require.Equal(t, tasks, (<-repeat).is(200).tasks())
		}
		leased = append(leased, tasks...)
	}
	// No lease runs out in this test, so a task that is in no reply would be missing here.
	leased = append(leased, one.post(fetchPath, `{"type": "job", "max": 1000}`).tasks()...)
	keys := map[string]bool{}
	for _, task := range leased {
		keys[task.Key] = true
	}
	require.Len(t, leased, each*protocol.Partitions)
	require.Len(t, keys, len(leased))
}

func TestCopiesThatWaitOnTwoServersGetTheSameTask(t *testing.T) {
	one, other := twoServers(t, jobFlow)
	first := one.keyed("k").poll()
	second := other.keyed("k").later(fetchPath, `{"type": "job", "wait": "1h"}`)
	one.start("job", "")
	tasks := (<-first).is(200).tasks()
	require.Len(t, tasks, 1)
	require.Equal(t, tasks, (<-second).is(200).tasks())
}

func TestARepeatedFetchGetsNoLeaseThatHasEnded(t *testing.T) {
	one, other := twoServers(t, jobFlow)
	const two = `{"type": "job", "max": 2}`
	for range 3 {
		one.start("job", "")
	}
	tasks := one.keyed("k").post(fetchPath, two).tasks()
	one.report("complete", tasks[0], "").is(200)
	require.Equal(t, tasks[1:], other.keyed("k").post(fetchPath, two).tasks())
	one.report("complete", tasks[1], "").is(200)

	lost := other.keyed("k").post(fetchPath, `{"type": "job", "lease": "20ms"}`).tasks()
	require.NotContains(t, tasks, lost[0])
	require.Equal(t, lost[0].Key, one.task().Key)
	require.Empty(t, one.keyed("k").post(fetchPath, two).is(200).tasks(), "the task is another fetch's now")
}

func TestAKeyedFetchPassesOverATaskWhoseSecretIsMissing(t *testing.T) {
	const locked = `{flow: locked, nodes: {work: {type: job, with: "${secrets.ABSENT}", retry: {attempts: 1}}}}`
	one, _ := twoServers(t, locked)
	run := one.start("locked", "")
	one.keyed("k").post(fetchPath, fetchNow).is(200).has(`{"tasks":[]}`)
	one.ended(run, wire.Failed)
}
