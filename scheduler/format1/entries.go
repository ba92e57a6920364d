package format1

import (
	"fmt"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// ErrUnfaithful means that the log holds an entry which this release could apply only with another result.
const ErrUnfaithful wire.Code = "the log cannot be replayed faithfully"

// Entries rewrites those of a batch that were logged under rules 1, so that today's rules decide them as those did.
// rules is the version that the log has reached before the batch.
func Entries(batch []scheduler.Logged, rules int) error {
	for _, logged := range batch {
		own, deploy := logged.Entry.Own, logged.Entry.Deploy
		if own != nil {
			rules = max(rules, own.Rules)
		}
		switch {
		case rules > 1:
			return nil
		case own != nil:
			own.RestoredLease = restoredLease
		case deploy != nil && deploy.Plan == nil:
			if err := addPlan(deploy); err != nil {
				const remedy = "let the release that wrote it apply it, stop that with SIGTERM, and upgrade again"
				const format = "%w: entry %d deploys %q, which no longer compiles; %s: %w"
				return fmt.Errorf(format, ErrUnfaithful, logged.Seq, deploy.Flow, remedy, err)
			}
		}
	}
	return nil
}

// addPlan fails for a file that was accepted and would now be refused, which would renumber the versions after it.
func addPlan(deploy *protocol.Deploy) (err error) {
	deploy.Plan, err = compile(deploy.Flow, deploy.Source)
	// Clients looked up From only for a file that had compiled. Any other entry was refused then, as it is now.
	if deploy.From == nil {
		return nil
	}
	return err
}
