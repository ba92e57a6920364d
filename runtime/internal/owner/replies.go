package owner

import (
	"slices"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// All that this file sends may be lost: whoever waits for it asks again.

// Bounds of the replies that wait for a catch-up to end.
const (
	maxHeld      = 1024
	maxHeldBytes = 8 << 20
)

type heldReply struct {
	inbox string
	reply *protocol.Reply
}

// size counts the parameters of tasks, which are all that makes a reply large.
func (h heldReply) size() (size int) {
	if h.reply.Exchange != nil {
		for i := range h.reply.Exchange.Tasks {
			size += len(h.reply.Exchange.Tasks[i].With)
		}
	}
	return size
}

func (o *owner) respond(inbox string, message any) {
	if err := o.link.Respond(inbox, message); err != nil {
		o.logger.Debug("a reply was not sent", zap.Error(err))
	}
}

// review logs a batch's faults.
func (o *owner) review(batch *ledger.Batch) {
	logDamage(o.logger, batch)
	for i, delivery := range batch.Deliveries {
		reply := batch.Replies[i]
		if delivery.Fault != nil {
			o.logger.Warn("the log holds a message that is no entry", zap.Uint64("seq", delivery.Seq), zap.Error(delivery.Fault))
		} else if reply != nil && reply.Error != nil && reply.Error.Code == wire.Internal {
			o.logger.Error("an entry could not be applied", zap.Uint64("seq", delivery.Seq), zap.Error(reply.Error))
		}
	}
}

func logDamage(logger *zap.Logger, batch *ledger.Batch) {
	for _, damage := range batch.Damage {
		logger.Error("the store is damaged, and the partition goes on", zap.Error(damage))
	}
}

// hold keeps the replies of a catch-up until its end.
func (o *owner) hold(batch *ledger.Batch) {
	for i, reply := range batch.Replies {
		if inbox := batch.Deliveries[i].Entry.Reply; inbox != "" && reply != nil {
			held := heldReply{inbox, reply}
			o.held = append(o.held, held)
			o.heldBytes += held.size()
		}
	}
	for len(o.held) > maxHeld || o.heldBytes > maxHeldBytes {
		o.heldBytes -= o.held[0].size()
		o.held[0] = heldReply{}
		o.held = o.held[1:]
	}
}

func (o *owner) releaseHeld() {
	for _, held := range o.held {
		o.respond(held.inbox, held.reply)
	}
	o.held = nil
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
	data, err := protocol.Marshal(content)
	if err == nil {
		msg.Data = data
		err = o.link.Conn.PublishMsg(msg)
	}
	if err != nil {
		o.logger.Debug("a notice was not sent", zap.String("subject", msg.Subject), zap.Error(err))
	}
}
