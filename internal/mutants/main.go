// Command mutants plants faults in the scheduler, one at a time, and checks that the simulation catches each.
// Run it from the root of the repository.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

type mutant struct{ fault, file, original, mutated string }

var mutants = []mutant{
	{"a join starts one predecessor early", "scheduler/joins.go", "case s.Settled == all && s.Taken > 0:", "case s.Settled >= all-1 && s.Taken > 0:"},
	{"the result of a superseded attempt is taken", "scheduler/exchange.go", "if s.State == record.Leased || s.State == record.Callback {", "if s.State >= record.Leased {"},
	{"a repeated letter is applied again", "scheduler/children.go", "mail.First+uint64(i) != c.meta.Received[mail.From]+1", "i < 0"},
	{"a repeated event is applied again", "scheduler/triggers.go", "eventKey(id, event.ID)) != nil", "eventKey(id, event.ID)) != nil && id == \"\""},
	{"a changed page is not written", "scheduler/run.go", "if write && !p.dirty {", "if write && !p.dirty && n > 1 {"},
	{"a finished run keeps its slot", "scheduler/lifecycle.go", "\tr.leave()\n", ""},
	{"an index key outlives its step", "scheduler/frames.go", "\t\tr.unindex(s)\n", ""},
	{"a lost lease is never taken back", "scheduler/leases.go", "\tr.sweepBy(s.Renewed + s.Period)\n", ""},
	{"a queue timeout runs on after a worker has the task", "scheduler/frames.go", "if next != record.Callback {", "if next != record.Callback && next != record.Leased {"},
	{"a callback's timeout ends with its lease", "scheduler/frames.go", "if next != record.Callback {", "if true {"},
	{"a callback is swept like a lease", "scheduler/leases.go", "if s.State != record.Leased {", "if s.State != record.Leased && s.State != record.Callback {"},
	{"a table sees nothing of its node's scope", "scheduler/begin.go", "evalJSON(node.Table, r.scope(s))", "evalJSON(node.Table, r.scope(r.peek(0)))"},
	{"a rate allows one start too many", "scheduler/rates.go", "c.room(rate) > 0", "c.room(rate) >= 0"},
	{"a renamed task gets a new key", "scheduler/leases.go", "cmp.Or(s.More().KeyID, r.node(s).KeyID)", "cmp.Or(r.node(s).KeyID)"},
	{"a debounced run starts while the last is open", "scheduler/gather.go", "\tcase g.Running != \"\":\n\tcase c.flowRecord", "\tcase c.flowRecord"},
	{"a set counts one name twice", "scheduler/gather.go", "!slices.Contains(g.Names, event.Name)", "!slices.Contains(g.Names, \"\")"},
	{"a set is refused if its flow is disabled behind it", "scheduler/gather.go", "c.release(key, g, version, nil)", "c.release(key, g, 0, nil)"},
	{"each missed time of a schedule starts a run", "scheduler/crons.go", "asTime(stored.Since), asTime(c.now))", "asTime(stored.Since), asTime(max(stored.Crons[trigger], stored.Since)))"},
	{"a deploy loses the scheduled time that is due", "scheduler/crons.go", "at != 0 && at <= c.now", "at < 0"},
	{"a deploy gives the due time to another schedule", "scheduler/crons.go", ".Equal(asTime(at))", ".After(since)"},
	{"the repeated hour of autumn fires twice", "definitions/schedule.go", "if w.hourly {", "if true {"},
	{"a stream is dropped with events on their way", "scheduler/eras.go", "route.Flow == flow && stream != \"\"", "route.Flow == flow && stream == \"-\""},
	{"a stream is read after its last trigger has gone", "scheduler/triggers.go", "\t\tc.retireRoutes(batch.Stream, batch.Through)\n", ""},
	{"a stream that was made anew keeps its old places", "scheduler/routes.go", "from.Seq = min(from.Seq, batch.Through)", "continue"},
	{"unarchived rows are dropped from the outbox", "runtime/internal/owner/outbox.go", "return min(b.sent, b.archived)", "return b.sent"},
}

var firstFailure = regexp.MustCompile(`-seed (\d+) -seeds 1: (.{0,100})`)

func main() {
	dir, err := os.MkdirTemp("", "mutants")
	if err != nil {
		log.Fatal(err)
	}
	var missed int
	for _, m := range mutants {
		verdict, err := m.try(dir)
		if err != nil {
			missed, verdict = missed+1, "NOT CAUGHT: "+err.Error()
		}
		fmt.Printf("%s\n    %s\n", m.fault, verdict)
	}
	if err := os.RemoveAll(dir); err != nil || missed > 0 {
		log.Fatalf("%d of %d faults were not caught", missed, len(mutants))
	}
}

// try compiles the simulation with the fault laid over the source, which is left as it is.
func (m mutant) try(dir string) (string, error) {
	source, err := os.ReadFile(m.file)
	if err != nil {
		return "", err
	}
	if !bytes.Contains(source, []byte(m.original)) {
		return "", fmt.Errorf("%s no longer holds %q", m.file, m.original)
	}
	mutated, overlay := filepath.Join(dir, "mutated.go"), filepath.Join(dir, "overlay.json")
	replace, err := json.Marshal(map[string]any{"Replace": map[string]string{m.file: mutated}})
	err = errors.Join(err, os.WriteFile(overlay, replace, 0o600), os.WriteFile(mutated, bytes.Replace(source, []byte(m.original), []byte(m.mutated), 1), 0o600))
	if err != nil {
		return "", err
	}
	output, _ := exec.Command("go", "test", "-vet=off", "-overlay", overlay, "-run", "TestSimulation$", "./runtime/internal/owner", "-seeds", "1000").CombinedOutput()
	if found := firstFailure.FindSubmatch(output); found != nil {
		return fmt.Sprintf("caught by seed %s: %s", found[1], found[2]), nil
	}
	return "", fmt.Errorf("%s", bytes.TrimSpace(output))
}
