package memo

import (
	"crypto/sha256"
	"time"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// ReceiptLife is how long a repeat of an entry gets the first answer.
const ReceiptLife = 24 * time.Hour

// ReceiptKey is the key of the memo for the entries with an id.
func ReceiptKey(id string) string { return "Y/" + key.Digest(id) }

// Answers reports whether a receipt may be for a request. One that names none may be for any.
func (m *Memo) Answers(request string) bool { return m.Request == "" || m.Request == request }

// Receipt returns the reply to a repeated entry, or nil for a new one.
func (m *Memos) Receipt(id, request string) *protocol.Reply {
	name := ReceiptKey(id)
	if _, damage := state.Try[Memo](m.state, name); damage != nil {
		return &protocol.Reply{Error: wire.Errorf(wire.Conflict, "the request was applied before, but its answer is lost: %v", damage)}
	}
	memo := m.Recall(name)
	if memo == nil {
		return nil
	}
	reply := &protocol.Reply{}
	if !memo.Answers(request) || protocol.Unmarshal(memo.Data, reply) != nil {
		return protocol.Reused()
	}
	return reply
}

// KeepReceipt keeps the reply to an entry, if that has an id.
func (m *Memos) KeepReceipt(id, request string, reply *protocol.Reply) {
	if id != "" {
		m.Remember(ReceiptKey(id), ReceiptLife, &Memo{Data: protocol.MustMarshal(reply), Request: request})
	}
}

// Request digests what an entry asks for. It leaves out what a caller works out anew when it repeats itself:
// the ids of new runs, the ends of streams, the version before the live one, and the layout of JSON.
func Request(entry *protocol.Entry) string {
	var asked []any
	for _, start := range entry.Starts {
		asked = append(asked, "start", start.Flow, start.Version, start.Key, canonical(start.Input))
	}
	if entry.Command != nil {
		command := entry.Command.Command
		command.Data = nil
		asked = append(asked, "command", command, canonical(entry.Command.Data))
	}
	if deploy := entry.Deploy; deploy != nil {
		asked = append(asked, "deploy", deploy.Flow, deploy.Trial, sha256.Sum256(deploy.Source))
	}
	if change := entry.Switch; change != nil {
		asked = append(asked, "switch", change.Flow, change.Disabled)
	}
	if draft := entry.Draft; draft != nil {
		asked = append(asked, "draft", draft.Flow, draft.Text)
	}
	if filter := entry.Redrive; filter != nil {
		asked = append(asked, "redrive", filter.Flow, filter.Node)
	}
	if offer := entry.Offer; offer != nil {
		asked = append(asked, "offer", offer.Flow, offer.IDs)
	}
	return key.Digest(string(protocol.MustMarshal(asked)))
}

// canonical is the same for JSON that differs only in its spaces and the order of its keys.
func canonical(data []byte) []byte {
	value, err := jsonvalue.Decode(data)
	if err != nil {
		return data
	}
	return jsonvalue.Exact(value)
}
