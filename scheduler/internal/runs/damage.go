package runs

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// Damage to a run may be found by a read, which must change nothing, or in the middle of a change.
// So it is first only noted: a stand-in answers for the run until the end of the next turn sets it aside.

// A wreck is a run in which damage has been found.
type wreck struct {
	standIn *run.Run
	// body is nil if the header is the damaged record, or the run is archived.
	body *record.Body
}

var errNoHeader = errors.New("it is not the header of a run")

// stored returns the header that the store has, or else notes any damage.
func (t *Table) stored(id string) *run.Run {
	r, damage := state.Try[run.Run](t.state, id)
	switch {
	case r != nil && r.Created == 0:
		damage = &state.Damage{Key: id, Cause: errNoHeader}
	case r == nil && damage == nil && t.listedAs(id) != "":
		damage = t.state.Missing(id)
	}
	if damage == nil {
		return r
	}
	return t.noteWreck(id, t.headerFromIndex(id), damage)
}

// noteDamage is told by a run of a page, blob or note that it cannot read.
func (t *Table) noteDamage(id string, damage *state.Damage) {
	if header := t.Header(id); !header.Aside {
		t.noteWreck(id, header.Run, damage)
	}
}

func (t *Table) noteWreck(id string, header record.Run, damage *state.Damage) *run.Run {
	found := wreck{standIn: &run.Run{Run: header}, body: header.Body}
	r := found.standIn
	r.Body = nil
	r.Aside = true
	r.Error = record.Shorten(fmt.Sprintf("the run is set aside: %v", damage), record.MaxError)
	if !r.Status.Ended() {
		r.Status = wire.Failed
	}
	t.wrecks[id] = found
	t.found++
	return r
}

// Found counts the damaged runs that have been noted so far.
func (t *Table) Found() int { return t.found }

// headerFromIndex makes up for a lost header, as far as the lists and the id can.
func (t *Table) headerFromIndex(id string) record.Run {
	millis, _ := strconv.ParseInt(id[:8]+id[9:13], 16, 64) // the inverse of idAt
	header := record.Run{Status: t.listedAs(id), Created: time.UnixMilli(millis).UnixMicro()}
	if header.Status == "" {
		return header
	}
	for _, flow := range t.catalog.IDs() {
		if t.state.Lists(statusPrefix(flow, header.Status) + id) {
			header.Flow = flow
			break
		}
	}
	return header
}

// listedAs returns the status under which the index has a run, if it has it.
func (t *Table) listedAs(id string) wire.Status {
	for _, status := range wire.RunStatuses {
		if t.state.Lists(statusPrefix("", status) + id) {
			return status
		}
	}
	return ""
}
