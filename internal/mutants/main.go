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
