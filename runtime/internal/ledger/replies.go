package ledger

import (
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// vet returns the reply that a delivery's sender may be given.
func vet(delivery *Delivery, reply *protocol.Reply) *protocol.Reply {
	switch {
	case delivery.Fault != nil:
		return &protocol.Reply{Error: wire.Errorf(wire.Invalid, "the entry cannot be read: %v", delivery.Fault)}
	case reply == nil || reply.Error != nil || delivery.Entry.ID == "" || answers(reply, delivery.Entry):
		return reply
	}
	return protocol.Reused()
}

// answers reports whether a reply has the shape that an entry asks for.
// A receipt of format 1 does not name its request, so the core gives it to any entry with its id.
func answers(reply *protocol.Reply, entry *protocol.Entry) bool {
	switch {
	case entry.Exchange != nil:
		return reply.Exchange != nil
	case entry.Starts != nil:
		return len(reply.Starts) == len(entry.Starts)
	case entry.Command == nil && (entry.Deploy != nil || entry.Switch != nil):
		return reply.Deployed != nil
	case entry.Command == nil && entry.Draft != nil:
		return reply.Draft != nil
	}
	return reply.Starts == nil && reply.Deployed == nil && reply.Draft == nil
}
