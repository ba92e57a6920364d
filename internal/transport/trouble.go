package transport

import (
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// troubleLife is how long a scheduler's complaint holds. It repeats it twice a second.
const troubleLife = 1500 * time.Millisecond

type trouble struct {
	cause string
	// behind is in seconds.
	behind float64
	until  time.Time
}

func (l *Link) hearTrouble(msg *nats.Msg) {
	var member wire.Member
	if protocol.Unmarshal(msg.Data, &member) != nil {
		return
	}
	for n, cause := range member.Trouble {
		if n >= 0 && n < protocol.Partitions {
			l.troubles[n].Store(&trouble{cause, member.Behind[n], time.Now().Add(troubleLife)})
		}
	}
}

// Trouble returns the refusal of a partition that takes no new work just now, or nil.
func (l *Link) Trouble(partition int) error {
	if t := l.troubleOf(partition); t.cause != "" {
		return wire.Errorf(wire.Unavailable, "%s; try again later", t.cause)
	}
	return nil
}

func (l *Link) troubleOf(partition int) trouble {
	if t := l.troubles[partition].Load(); t != nil && time.Now().Before(t.until) {
		return *t
	}
	return trouble{}
}

// Behind returns the seconds by which a partition trails its log if it is stuck or far behind, and otherwise 0.
func (l *Link) Behind(partition int) float64 { return l.troubleOf(partition).behind }

// Stalled describes the first partition that is stuck or far behind, or returns nil.
func (l *Link) Stalled() error {
	for n := range protocol.Partitions {
		if t := l.troubleOf(n); t.behind > 0 {
			return fmt.Errorf("partition %d: %s", n, t.cause)
		}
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
