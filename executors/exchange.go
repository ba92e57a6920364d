package executors

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/braidflow/braid/executors/internal/room"
	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// exchange sends a lane's entry to a partition, and starts the tasks that it is granted.
func (w *Worker) exchange(ctx, tasks context.Context, n int, l *lane, entry *protocol.Entry) {
	reply, err := w.send(ctx, n, entry)
	if err != nil && ctx.Err() == nil {
		w.config.Logger.Error("an exchange was refused", zap.Int("partition", n), zap.Error(err))
	}
	var admitted []*attempt
	w.update(func() {
		if err == nil && reply.Exchange != nil {
			w.cancelRefused(reply.Exchange.Refused, l.sent)
			w.noteBacklog(n, l.reserved, reply.Exchange)
			admitted = w.admit(tasks, n, l.reserved, reply.Exchange)
		}
		l.reserved.release()
		for _, memory := range l.memory {
			memory.Release()
		}
		l.memory = nil
		l.sent = time.Time{}
	})
	for _, a := range admitted {
		w.start(a)
	}
}

// send repeats an entry until it is answered, however long the outage: its reports exist nowhere else.
func (w *Worker) send(ctx context.Context, n int, entry *protocol.Entry) (*protocol.Reply, error) {
	pauses := backoff.Backoff{First: 100 * time.Millisecond, Last: time.Second}
	for {
		reply, err := w.link.Append(ctx, n, entry)
		if !errors.Is(err, wire.Unavailable) || ctx.Err() != nil || w.link.Conn.IsClosed() {
			return reply, err
		}
		w.config.Logger.Warn("the scheduler has not answered; trying again", zap.Int("partition", n), zap.Error(err))
		if !pauses.Wait(ctx) {
			return nil, err
		}
	}
}

func (w *Worker) noteBacklog(n int, reserved reservation, answer *protocol.Exchanged) {
	for _, p := range w.pools {
		if priority, left := answer.Backlog[p.Type]; left {
			p.slots.NoteLeft(reserved[p], n, priority)
		}
	}
}

// admit gives granted tasks their slots, and hands back those that get none.
func (w *Worker) admit(ctx context.Context, n int, reserved reservation, answer *protocol.Exchanged) []*attempt {
	part := &w.partitions[n]
	now := time.Now()
	// One allocation holds all the attempts of an exchange.
	attempts := make([]attempt, len(answer.Tasks))
	admitted := make([]*attempt, 0, len(answer.Tasks))
	// Large tasks are copied apart, or one slow one would keep the parameters of all in memory.
	const light = 256
	heavy := slices.ContainsFunc(answer.Tasks, func(task wire.Task) bool { return len(task.With) > light })
	for i := range answer.Tasks {
		task := &answer.Tasks[i]
		if heavy {
			task = new(*task)
		}
		if held := w.running[task.Token]; held != nil && held.ctx.Err() == nil {
			held.granted = now
			held.renewed = now
			continue
		}
		if _, revoked := w.revokedEarly[task.Token]; revoked {
			part.renew = append(part.renew, task.Token)
		}
		p := w.poolFor(task)
		if p == nil || w.draining {
			delete(w.running, task.Token)
			part.reports = append(part.reports, report{Report: wire.Report{Token: task.Token, Unstarted: true}})
			continue
		}
		a := &attempts[i]
		*a = attempt{task: task, token: task.Token, pool: p, partition: n, granted: now, renewed: now}
		a.ctx, a.cancel = context.WithCancelCause(ctx)
		w.running[task.Token] = a
		queue := answer.Queue(i)
		a.slots = p.slots.Take(reserved[p], queue, task)
		a.memory.Result = w.results.Hold(room.Node{Flow: task.Flow, ID: task.Node})
		// A transfer lasts as long as its host likes.
		a.memory.Transfer = w.transfers.Hold(room.Node{Flow: task.Flow, ID: task.Node, Ref: queue})
		admitted = append(admitted, a)
	}
	return admitted
}
