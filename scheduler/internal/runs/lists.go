package runs

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// statusPrefix lists the runs of a status: those of one flow, or with no flow, all.
func statusPrefix(flow string, status wire.Status) string {
	return "s" + flow + "/" + string(status[:2]) + "/"
}

func tallyKey(flow string) string { return "N/" + flow }

// Relist moves a run between the lists of two statuses, and returns what the count of open runs gains.
func (t *Table) Relist(r *run.Run, from, to wire.Status) (opened int) {
	if from == "" {
		counts := t.counters.Edit()
		counts.Last = max(counts.Last, r.ID)
	} else {
		t.unlist(r, from)
	}
	t.state.Add(statusPrefix("", to) + r.ID)
	t.state.Add(statusPrefix(r.Flow, to) + r.ID)
	opened = record.Change(from != "" && !from.Ended(), !to.Ended())
	if opened != 0 {
		t.counters.Edit().Open += opened
		state.Edit[tally](t.state, tallyKey(r.Flow)).Open += opened
	}
	return opened
}

func (t *Table) unlist(r *run.Run, status wire.Status) {
	t.state.Remove(statusPrefix("", status) + r.ID)
	t.state.Remove(statusPrefix(r.Flow, status) + r.ID)
}

// CountDead changes the number of dead letters.
func (t *Table) CountDead(by int) { t.counters.Edit().Dead += by }

// Counts returns the numbers of open runs and of dead letters.
func (t *Table) Counts() (open, dead int) { return t.counters.Get().Open, t.counters.Get().Dead }

// MayGoOn reports whether a flow has a run that is open, or that has failed and may be retried.
func (t *Table) MayGoOn(flow string) bool {
	counted := state.Get[tally](t.state, tallyKey(flow))
	if counted == nil {
		return false
	}
	return counted.Open > 0 || len(t.state.Scan(state.Prefix(statusPrefix(flow, wire.Failed), 1))) > 0
}

// Running yields every run that is, oldest first.
func (t *Table) Running() iter.Seq[*run.Run] {
	return func(yield func(*run.Run) bool) {
		for ids := range slices.Chunk(t.state.Names(statusPrefix("", wire.Running)), state.KeysPerRead) {
			t.state.Prefetch(ids...)
			for _, id := range ids {
				if r := t.Get(id); r != nil && !yield(r) {
					return
				}
			}
		}
	}
}

// idAt is the beginning of the ids made in a millisecond.
func idAt(t time.Time) string {
	digits := fmt.Sprintf("%012x", max(t.UnixMilli(), 0))
	return digits[:8] + "-" + digits[8:]
}

// List returns the headers of a page of runs, newest first.
func (t *Table) List(filter *wire.RunFilter) []*run.Run {
	from, to := "", cmp.Or(filter.Cursor, "~")
	if !filter.Since.IsZero() {
		from = idAt(filter.Since)
	}
	if !filter.Until.IsZero() {
		to = min(to, idAt(filter.Until.Add(time.Millisecond)))
	}
	var ids []string
	if filter.Key == "" {
		ids = t.byStatus(filter, from, to)
	} else {
		ids = slices.DeleteFunc(t.byKey(filter), func(id string) bool { return id < from || id >= to })
	}
	slices.SortFunc(ids, func(a, b string) int { return strings.Compare(b, a) })
	ids = ids[:min(len(ids), filter.Size())]
	t.state.Prefetch(ids...)
	found := make([]*run.Run, len(ids))
	for i, id := range ids {
		found[i] = t.Header(id)
	}
	return found
}

func (t *Table) byStatus(filter *wire.RunFilter, from, to string) (ids []string) {
	for _, status := range wire.RunStatuses {
		if filter.Status != "" && filter.Status != status {
			continue
		}
		prefix := statusPrefix(filter.Flow, status)
		newest := state.Range{From: prefix + from, To: prefix + to, Limit: filter.Size(), Reverse: true}
		for _, listed := range t.state.Scan(newest) {
			ids = append(ids, key.Last(listed))
		}
	}
	return ids
}

func (t *Table) byKey(filter *wire.RunFilter) (ids []string) {
	flows := []string{filter.Flow}
	if filter.Flow == "" {
		flows = t.catalog.IDs()
	}
	aliases := make([]string, len(flows))
	for i, flow := range flows {
		aliases[i] = BusinessAlias(flow, filter.Key)
	}
	t.state.Prefetch(aliases...)
	for _, name := range aliases {
		if id, taken := t.Alias(name); taken && (filter.Status == "" || filter.Status == t.Header(id).Status) {
			ids = append(ids, id)
		}
	}
	return ids
}

// DeadLetters yields a page of the steps that are out of attempts.
func (t *Table) DeadLetters(filter *wire.DeadFilter) iter.Seq2[*run.Run, *run.Step] {
	return func(yield func(*run.Run, *run.Step) bool) {
		room := filter.Size()
		for keys := range t.state.Pages(state.After(run.DeadPrefix, filter.Cursor, max(room, wire.DefaultLimit))) {
			for r, s := range t.Steps(keys) {
				if node := r.Node(s).ID; cmp.Or(filter.Flow, r.Flow) != r.Flow || cmp.Or(filter.Node, node) != node {
					continue
				}
				room--
				if !yield(r, s) || room == 0 {
					return
				}
			}
		}
	}
}
