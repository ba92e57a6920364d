package exchange

import (
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/memo"
)

// A fetch with an idempotency key leaves two receipts: its pin, and the leases of its claim. See protocol.Pin.

func pinKey(key string) string   { return memo.ReceiptKey("pin/" + key) }
func claimKey(key string) string { return memo.ReceiptKey("claim/" + key) }

// FetchKeys appends the keys of the receipts that an exchange's pins and keyed claims will look up.
func FetchKeys(keys []string, exchange *protocol.Exchange) []string {
	for _, pin := range exchange.Pins {
		keys = append(keys, pinKey(pin.Key))
	}
	for i := range exchange.Claims {
		if key := exchange.Claims[i].Key; key != "" {
			keys = append(keys, claimKey(key))
		}
	}
	return keys
}

// Pin returns the latest pin of a key, or nil.
func (d *Desk) Pin(key string) *protocol.Pin {
	receipt := d.memos.Recall(pinKey(key))
	if receipt == nil || len(receipt.Data) != 1 || receipt.Data[0] >= protocol.Partitions {
		return nil
	}
	return &protocol.Pin{Key: key, Round: receipt.N, Partition: int(receipt.Data[0])}
}

// propose keeps the first pin of each round, and returns the pin that stands.
func (d *Desk) propose(pin protocol.Pin) protocol.Pin {
	if latest := d.Pin(pin.Key); latest != nil && latest.Round >= pin.Round {
		return *latest
	}
	receipt := &memo.Memo{Request: request, N: pin.Round, Data: []byte{byte(pin.Partition)}}
	d.memos.Remember(pinKey(pin.Key), receiptLife, receipt)
	return pin
}

// claimOnce leases tasks for the first claim of a round, and gives each repeat those leases.
// A claim of an earlier round gets none.
func (g *grant) claimOnce(claim *protocol.Claim) {
	key := claimKey(claim.Key)
	before := len(g.attempts)
	switch last := g.memos.Recall(key); {
	case last == nil || claim.Round > last.N:
		g.claim(claim, claim.Max)
		granted := slices.Clone(g.attempts[before:])
		g.memos.Remember(key, receiptLife, &memo.Memo{Request: request, N: claim.Round, Grants: granted})
	case claim.Round == last.N:
		g.again(last.Grants)
		g.claim(claim, 0)
	default:
		g.claim(claim, 0)
	}
	g.answer.Counts = append(g.answer.Counts, len(g.attempts)-before)
}
