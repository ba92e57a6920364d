package owner

import (
	"slices"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/runtime/wire"
)

// A watcher is told when a run ends.
type watcher struct {
	inbox string
	until time.Time
}

// watchStarts notes who watches a batch's new runs. The ledger has checked that each reply fits its entry.
func (o *owner) watchStarts(batch *ledger.Batch) {
	for i, reply := range batch.Replies {
		if reply == nil {
			continue
		}
		for j, started := range reply.Starts {
			if inbox := batch.Deliveries[i].Entry.Starts[j].Watch; inbox != "" && started.Run != "" {
				o.watch(started.Run, inbox)
			}
		}
	}
}

func (o *owner) watch(run, inbox string) {
	others := slices.DeleteFunc(o.watchers[run], func(w watcher) bool { return w.inbox == inbox })
	o.watchers[run] = append(others, watcher{inbox, time.Now().Add(protocol.WatchPeriod)})
}

func (o *owner) forgetWatchers() {
	now := time.Now()
	for run, watchers := range o.watchers {
		if !slices.ContainsFunc(watchers, func(w watcher) bool { return w.until.After(now) }) {
			delete(o.watchers, run)
		}
	}
}

func (o *owner) newsOf(ended []string) (news map[string][]*wire.Run, err error) {
	for _, id := range ended {
		watchers := o.watchers[id]
		if watchers == nil {
			continue
		}
		answer, err := o.ledger.Query(&protocol.Query{Run: &protocol.RunQuery{ID: id, Brief: true}}, nil)
		if err != nil {
			return nil, err
		}
		if answer.Run == nil || !answer.Run.Status.Ended() {
			continue
		}
		delete(o.watchers, id)
		if news == nil {
			news = map[string][]*wire.Run{}
		}
		for _, w := range watchers {
			news[w.inbox] = append(news[w.inbox], answer.Run)
		}
	}
	return news, nil
}
