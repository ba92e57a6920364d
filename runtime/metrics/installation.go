package metrics

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

// patience is well within Prometheus's default of ten seconds for a scrape, so that an outage is reported and not timed out.
const patience = 3 * time.Second

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(prefix+name, help, labels, nil)
}

var (
	connected = gauge("nats_connected", "1 if this process is connected to NATS.")
	answering = gauge("schedulers_answering",
		"1 if every partition answered this scrape. If not, the installation's gauges are left out.")
	troubled = gauge("troubled_partitions", "Partitions that are refusing new work.")
	behind   = gauge("partition_behind_seconds",
		"How far a partition that is stuck or overloaded trails its log. It is 0 up to five seconds.", "partition")
	setAside    = gauge("set_aside_runs", "Runs with a damaged record, until they are cancelled.")
	openRuns    = gauge("open_runs", "Runs that are queued, running or paused.")
	deadLetters = gauge("dead_letters", "Nodes that are out of attempts, and await repair.")
	queueDepth  = gauge("queue_depth", "Tasks that wait for a worker.", "type", "ref")
	queueAge    = gauge("queue_age_seconds", "Time that the task at the front of a queue has waited.", "type", "ref")
	members     = gauge("members", "Live schedulers and workers.", "role")
	slots       = gauge("worker_slots", "Tasks that the live workers can run at once.", "type")
	busySlots   = gauge("worker_busy_slots", "Tasks that the live workers are running.", "type")
)

type queue struct{ taskType, ref string }

// installation collects the gauges.
type installation struct {
	client *client.Client
	mutex  sync.Mutex
	queues bounded[queue]
	types  bounded[string]
}

func newInstallation(c *client.Client) *installation {
	return &installation{client: c, queues: newBounded(MaxQueues, queue{Other, Other}), types: newBounded(MaxTypes, Other)}
}

// Describe says nothing, which tells the registry that the metrics vary.
func (*installation) Describe(chan<- *prometheus.Desc) {}

// A gaugeWriter sends one value to a scrape.
type gaugeWriter func(gauge *prometheus.Desc, value float64, labels ...string)

func (i *installation) Collect(out chan<- prometheus.Metric) {
	write := func(gauge *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value, labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	stats, err := i.client.Stats(ctx, 0)
	link := (*transport.Link)(i.client.Link())
	refusing := 0.0
	for n := range protocol.Partitions {
		refusing += oneIf(link.Trouble(n) != nil)
		write(behind, link.Behind(n), strconv.Itoa(n))
	}
	write(troubled, refusing)
	write(connected, oneIf(link.Conn.IsConnected()))
	write(answering, oneIf(err == nil))
	if err != nil {
		return
	}
	write(openRuns, float64(stats.OpenRuns))
	write(setAside, float64(len(stats.SetAside)))
	write(deadLetters, float64(stats.DeadLetters))
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.writeQueues(write, stats.Queues)
	i.writeMembers(write, stats.Members)
}

// writeQueues shows a queue that has been emptied as zero, and not as a gap.
func (i *installation) writeQueues(write gaugeWriter, queues []wire.Queue) {
	depths := zeros(i.queues)
	ages := zeros(i.queues)
	for _, q := range queues {
		const longest = 200
		label := i.queues.label(queue{q.Type, strings.ToValidUTF8(q.Ref[:min(len(q.Ref), longest)], "")})
		depths[label] += float64(q.Depth)
		ages[label] = max(ages[label], time.Since(q.Oldest).Seconds())
	}
	for label, depth := range depths {
		write(queueDepth, depth, label.taskType, label.ref)
		write(queueAge, ages[label], label.taskType, label.ref)
	}
}

func (i *installation) writeMembers(write gaugeWriter, live []wire.Member) {
	roles := map[string]float64{}
	all := zeros(i.types)
	busy := zeros(i.types)
	for _, member := range live {
		roles[member.Role]++
		for _, pool := range member.Pools {
			label := i.types.label(pool.Type)
			all[label] += float64(pool.Slots)
			busy[label] += float64(pool.Busy)
		}
	}
	for _, role := range []string{wire.RoleScheduler, wire.RoleWorker} {
		write(members, roles[role], role)
	}
	for label := range all {
		write(slots, all[label], label)
		write(busySlots, busy[label], label)
	}
}

func zeros[T comparable](labels bounded[T]) map[T]float64 {
	values := map[T]float64{}
	for label := range labels.seen {
		values[label] = 0
	}
	return values
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
