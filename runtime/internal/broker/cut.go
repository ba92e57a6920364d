package broker

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
)

// Logs that are in use are copied one after another, so the copies disagree: one has a message between runs
// whose cause another lacks, or confirms a message that the other lacks. A stream cannot be shortened,
// so a restored log instead lists its entries past a common cut as void, and reads them as empty.

// voidKey, in a log's metadata, has its void spans as JSON.
const voidKey = "braid.void"

// A span is the sequences from First through Last.
type span struct{ First, Last uint64 }

// A Cut is where one log ends in a backup.
type Cut struct {
	Last uint64
	// Doubtful are entries up to Last that confirm messages which may lie past another log's cut.
	// Without them, those messages are sent again.
	Doubtful []uint64
}

// Logs are those of all partitions.
type Logs [protocol.Partitions]*Log

// Cuts returns ends on which the logs agree, and which are no earlier than the call. It relies on no clock.
func (logs Logs) Cuts(ctx context.Context) ([]Cut, error) {
	// The entries that the first reading finds had their causes, and their deliveries, before the second.
	earlier, err := logs.ends(ctx)
	if err != nil {
		return nil, err
	}
	cuts, err := logs.ends(ctx)
	if err != nil {
		return nil, err
	}
	return cuts, logs.reconcile(ctx, earlier, cuts)
}

func (logs Logs) ends(ctx context.Context) (ends []Cut, err error) {
	for _, log := range logs {
		_, info, err := inspect(ctx, log.link.JetStream, log.name)
		if err != nil {
			return nil, err
		}
		ends = append(ends, Cut{Last: info.State.LastSeq})
	}
	return ends, nil
}

// reconcile moves the cuts on until they hold the cause of each message that they hold. Causes come first, so it ends.
func (logs Logs) reconcile(ctx context.Context, checked, cuts []Cut) error {
	for n := 0; n < len(logs); {
		if checked[n].Last >= cuts[n].Last {
			n++
			continue
		}
		checked[n].Last++
		entry, err := logs[n].entry(ctx, checked[n].Last)
		if err != nil {
			return err
		}
		if entry.Published != 0 || entry.Sent != 0 {
			cuts[n].Doubtful = append(cuts[n].Doubtful, checked[n].Last)
		}
		if mail := entry.Mail; mail != nil && mail.From >= 0 && mail.From < len(logs) {
			cuts[mail.From].Last = max(cuts[mail.From].Last, mail.Cause)
			n = min(n, mail.From)
		}
	}
	return nil
}

func (l *Log) entry(ctx context.Context, seq uint64) (*protocol.Entry, error) {
	msg, err := l.stream.GetMsg(ctx, seq)
	if err != nil {
		return nil, fmt.Errorf("cannot read entry %d of the stream %s: %w", seq, l.name, err)
	}
	delivery, err := l.read(ctx, l.stream, msg)
	return delivery.Entry, err
}

// EndAt voids what a log that has just been restored holds past its cut. It holds for a log that is opened later.
func (l *Log) EndAt(ctx context.Context, cut Cut) error {
	info := l.stream.CachedInfo()
	void := slices.DeleteFunc(slices.Clone(l.void), func(s span) bool { return s.Last < info.State.FirstSeq })
	for _, seq := range cut.Doubtful {
		void = append(void, span{seq, seq})
	}
	if cut.Last < l.End() {
		void = append(void, span{cut.Last + 1, l.End()})
	}
	return l.label(ctx, info.Config, map[string]string{voidKey: string(protocol.MustMarshal(void))})
}

func readVoid(metadata map[string]string) (void []span, err error) {
	if text := metadata[voidKey]; text != "" {
		err = json.Unmarshal([]byte(text), &void)
	}
	return void, err
}

func (l *Log) isVoid(seq uint64) bool {
	return slices.ContainsFunc(l.void, func(s span) bool { return s.First <= seq && seq <= s.Last })
}
