package owner

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// All that this file sends may be lost: whoever waits for it asks again.

const (
	queryBacklog    = 4096
	queriesPerCheck = 64
	// maxHeld bounds the replies that wait for a catch-up to end.
	maxHeld = 1024
)

type heldReply struct {
	inbox string
	reply *protocol.Reply
}

type watcher struct {
	inbox string
	until time.Time
}

func (o *owner) respond(inbox string, message any) {
	if err := o.link.Respond(inbox, message); err != nil {
		o.logger.Debug("a reply was not sent", zap.Error(err))
	}
}

// review logs a batch's faults, notes who watches its new runs, and during a catch-up keeps its replies for later.
func (o *owner) review(c *commit) {
	for i, delivery := range c.deliveries {
		if delivery.Fault != nil {
			o.logger.Warn("the log holds a message that is no entry", zap.Uint64("seq", delivery.Seq), zap.Error(delivery.Fault))
			c.Replies[i] = &protocol.Reply{Error: wire.Errorf(wire.Invalid, "the entry cannot be read: %v", delivery.Fault)}
		}
		entry, reply := delivery.Entry, c.Replies[i]
		switch {
		case reply == nil:
		case reply.Error != nil && reply.Error.Code == wire.Internal:
			o.logger.Error("an entry could not be applied", zap.Uint64("seq", delivery.Seq), zap.Error(reply.Error))
		case c.quiet && entry.Reply != "":
			o.held = append(o.held[max(len(o.held)-maxHeld, 0):], heldReply{entry.Reply, reply})
		// A receipt from before an upgrade may answer another request.
		case len(reply.Starts) == len(entry.Starts):
			for j, started := range reply.Starts {
				if inbox := entry.Starts[j].Watch; inbox != "" && started.Run != "" {
					o.watch(started.Run, inbox)
				}
			}
		}
	}
}

func (o *owner) releaseHeld() {
	for _, held := range o.held {
		o.respond(held.inbox, held.reply)
	}
	o.held = nil
}

func (o *owner) answer(ctx context.Context, first *nats.Msg, more chan *nats.Msg) error {
	asked := []*nats.Msg{first}
	for len(more) > 0 && len(asked) < queriesPerCheck {
		asked = append(asked, <-more)
	}
	answers, mustVerify := make([]*protocol.Answer, len(asked)), false
	for i, msg := range asked {
		var query protocol.Query
		err := protocol.Unmarshal(msg.Data, &query)
		if err != nil {
			answers[i] = &protocol.Answer{Error: wire.Errorf(wire.Invalid, "the query cannot be read: %v", err)}
			continue
		}
		if query.Routed {
			answers[i], err = o.routed()
		} else {
			answers[i], err = o.ledger.Query(&query, o.supervisor.members.serves)
		}
		if err != nil {
			return err
		}
		// The backlog is only a hint: the claim that follows goes through the log.
		mustVerify = mustVerify || query.Backlog == nil
		if run := answers[i].Run; run != nil && query.Run.Watch != "" && !run.Status.Ended() {
			o.watch(run.ID, query.Run.Watch)
		}
		if stats := answers[i].Stats; stats != nil {
			stats.Members = o.supervisor.members.list(time.Now())
		}
	}
	if mustVerify {
		if err := o.ledger.verify(ctx); err != nil {
			return err
		}
	}
	for i, msg := range asked {
		o.respond(msg.Reply, answers[i])
	}
	return nil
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
		if delete(o.watchers, id); news == nil {
			news = map[string][]*wire.Run{}
		}
		for _, w := range watchers {
			news[w.inbox] = append(news[w.inbox], answer.Run)
		}
	}
	return news, nil
}

func (o *owner) revoke(revoked map[string][]string) {
	const perMessage = 1000
	for worker, all := range revoked {
		for tokens := range slices.Chunk(all, perMessage) {
			o.broadcast(&nats.Msg{Subject: o.link.Namespace.Worker(worker)}, tokens)
		}
	}
}

func (o *owner) announce(queues []scheduler.Announcement) {
	for _, queue := range queues {
		for i := range queue.Tasks {
			queue.Tasks[i].Log = o.link.Namespace.Log(o.partition)
		}
		o.broadcast(&nats.Msg{
			Subject: o.link.Namespace.Tasks(queue.Type, queue.Ref),
			Header:  nats.Header{protocol.HeaderBacklog: {protocol.FormatBacklog(o.partition, queue.Priority)}},
		}, queue.Tasks)
	}
}

func (o *owner) announceBacklog() error {
	queues, err := o.ledger.Backlog()
	o.announce(queues)
	return err
}

func (o *owner) broadcast(msg *nats.Msg, content any) {
	var err error
	if msg.Data, err = protocol.Marshal(content); err == nil {
		err = o.link.Conn.PublishMsg(msg)
	}
	if err != nil {
		o.logger.Debug("a notice was not sent", zap.String("subject", msg.Subject), zap.Error(err))
	}
}
