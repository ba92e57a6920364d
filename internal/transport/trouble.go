package transport

import (
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// troubleLife is how long a scheduler's complaint holds. It repeats it twice a second.
const troubleLife = 1500 * time.Millisecond

type trouble struct {
	cause string
	until time.Time
}

func (l *Link) hearTrouble(msg *nats.Msg) {
	var member wire.Member
	if protocol.Unmarshal(msg.Data, &member) != nil {
		return
	}
	for n, cause := range member.Trouble {
		if n >= 0 && n < protocol.Partitions {
			l.troubles[n].Store(&trouble{cause, time.Now().Add(troubleLife)})
		}
	}
}

// Trouble returns the refusal of a partition that takes no new work just now, or nil.
func (l *Link) Trouble(partition int) error {
	if t := l.troubles[partition].Load(); t != nil && time.Now().Before(t.until) {
		return wire.Errorf(wire.Unavailable, "%s; try again later", t.cause)
	}
	return nil
}

// TroubleEverywhere returns a refusal only if no partition takes new work.
func (l *Link) TroubleEverywhere() (err error) {
	for n := range protocol.Partitions {
		if err = l.Trouble(n); err == nil {
			break
		}
	}
	return err
}
