package executors

import (
	"maps"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// answerTime is how long the answer to an exchange is expected within.
const answerTime = 2 * time.Second

// renewLeases queues a renewal for each task that has used a quarter of its lease.
func (w *Worker) renewLeases(now time.Time) {
	// A partition that has yet to take the last renewals gets no more.
	var behind [protocol.Partitions]bool
	for n := range w.partitions {
		behind[n] = len(w.partitions[n].renew) > 0
	}
	for token, a := range w.running {
		if now.Sub(a.renewed) < w.config.Lease/4 || behind[a.partition] || a.ctx.Err() != nil {
			continue
		}
		a.renewed = now
		part := &w.partitions[a.partition]
		part.renew = append(part.renew, token)
	}
}

// expire drops what was kept for answers that are overdue,
// so that a partition that does not answer holds no slots that others could use.
func (w *Worker) expire(now time.Time) {
	maps.DeleteFunc(w.revokedEarly, func(_ string, since time.Time) bool { return now.Sub(since) > answerTime })
	for n := range w.partitions {
		for _, l := range w.partitions[n].lanes {
			if now.Sub(l.sent) > answerTime {
				l.reserved.release()
			}
		}
	}
}

// cancelRefused ends the attempts whose tokens were refused in the answer to an exchange.
func (w *Worker) cancelRefused(refused map[string]*wire.Error, sent time.Time) {
	for token, refusal := range refused {
		// A refusal says nothing of a grant that came after the exchange left.
		if a := w.running[token]; a != nil && !a.granted.After(sent) {
			w.loggerFor(a).Debug("a task is no longer this worker's", zap.Error(refusal))
			a.cancel(errRevoked)
		}
	}
}

// cancelRevoked ends the attempts whose tokens a scheduler has sent.
func (w *Worker) cancelRevoked(msg *nats.Msg) {
	var tokens []string
	if protocol.Unmarshal(msg.Data, &tokens) != nil {
		return
	}
	w.update(func() {
		for _, token := range tokens {
			if a := w.running[token]; a != nil {
				a.cancel(errRevoked)
			} else {
				w.revokedEarly[token] = time.Now()
			}
		}
	})
}
