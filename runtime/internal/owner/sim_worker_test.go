package owner

import (
	"fmt"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

var servedTypes = []string{"func", "http", "mq"}

// A simWorker has one exchange at a time on its way to each partition.
type simWorker struct {
	*world
	id      string
	held    []wire.Task
	reports map[int][]wire.Report
	numbers map[int]uint64
	waiting map[int]bool
}

func (w *world) newWorker() *simWorker {
	w.serial++
	return &simWorker{world: w, id: fmt.Sprint("worker", w.serial), reports: map[int][]wire.Report{}, numbers: map[int]uint64{}, waiting: map[int]bool{}}
}

func (k *simWorker) step() {
	switch {
	case k.deathsLeft > 0 && k.fault(2):
		k.deathsLeft--
		k.workers[slices.Index(k.workers, k)] = k.newWorker()
	case len(k.held) > 0 && k.chance(50):
		k.finish(k.random.IntN(len(k.held)))
	default:
		k.exchange(pick(k.world, k.used))
	}
}

// work is step for calm times. It reports whether there was anything to do.
func (k *simWorker) work() (progress bool) {
	for len(k.held) > 0 {
		k.finish(0)
	}
	for _, p := range k.used {
		waits := slices.ContainsFunc(servedTypes, func(taskType string) bool {
			answer := k.ask(p.number, &protocol.Query{Backlog: &protocol.Claim{Type: taskType}})
			return answer == nil || answer.Backlog != nil
		})
		if waits || len(k.reports[p.number]) > 0 {
			k.exchange(p)
			progress = true
		}
	}
	return progress
}

func (k *simWorker) finish(at int) {
	task := k.held[at]
	k.held = slices.Delete(k.held, at, at+1)
	partition, _ := protocol.RunPartition(task.Run)
	report := wire.Report{Token: task.Token, Callback: true}
	if task.Type == "func" {
		report = k.perform(task)
	} else {
		k.call(task)
	}
	k.reports[partition] = append(k.reports[partition], report)
}

func (k *simWorker) exchange(p *simPartition) {
	n := p.number
	if k.waiting[n] {
		return
	}
	exchange := &protocol.Exchange{Worker: k.id, Reports: k.reports[n]}
	for _, taskType := range servedTypes {
		exchange.Claims = append(exchange.Claims, protocol.Claim{Type: taskType, Max: 1 + k.random.IntN(6)})
	}
	for _, task := range k.held {
		if partition, _ := protocol.RunPartition(task.Run); partition == n {
			exchange.Renew = append(exchange.Renew, task.Token)
		}
	}
	if len(exchange.Reports) > 0 && k.fault(20) {
		exchange.Reports = append(exchange.Reports, exchange.Reports[0])
	}
	k.reports[n], k.waiting[n] = nil, true
	k.numbers[n]++
	k.send(p, &protocol.Entry{ID: k.id, N: k.numbers[n], Exchange: exchange}, func(reply *protocol.Reply) {
		k.waiting[n] = false
		for _, task := range reply.Exchange.Tasks {
			k.granted(task)
			k.held = append(k.held, task)
		}
	})
}
