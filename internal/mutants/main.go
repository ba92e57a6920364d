// Command mutants plants faults in the scheduler, one at a time, and checks that the simulation catches each.
// Run it from the root of the repository. An argument limits it to the faults whose name matches that regular expression.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

var firstFailure = regexp.MustCompile(`-seed (\d+) -seeds 1: (.{0,100})`)

func main() {
	flag.Parse()
	wanted, err := regexp.Compile(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	var missed int
	for _, m := range mutants {
		if !wanted.MatchString(m.fault) {
			continue
		}
		verdict, err := m.try()
		if err != nil {
			missed++
			verdict = "NOT CAUGHT: " + err.Error()
		}
		fmt.Printf("%s\n    %s\n", m.fault, verdict)
	}
	if missed > 0 {
		log.Fatalf("%d faults were not caught", missed)
	}
}

// plant returns the mutant's file, under a root, with the fault in it.
func (m mutant) plant(root string) ([]byte, error) {
	source, err := os.ReadFile(filepath.Join(root, m.file))
	if err != nil {
		return nil, err
	}
	if count := bytes.Count(source, []byte(m.original)); count != 1 {
		return nil, fmt.Errorf("%s holds %q %d times, and not once", m.file, m.original, count)
	}
	return bytes.Replace(source, []byte(m.original), []byte(m.mutated), 1), nil
}

// try runs the simulation with the fault laid over the source, which is left as it is.
func (m mutant) try() (string, error) {
	dir, err := os.MkdirTemp("", "mutant")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	overlay, err := m.writeOverlay(dir)
	if err != nil {
		return "", err
	}
	simulation := exec.Command("go", "test", "-vet=off", "-overlay", overlay, "-run", "TestSimulation$",
		"./runtime/internal/owner", "-seeds", "1000", "-failures", "1")
	output, _ := simulation.CombinedOutput() // it is meant to fail
	if found := firstFailure.FindSubmatch(output); found != nil {
		return fmt.Sprintf("caught by seed %s: %s", found[1], found[2]), nil
	}
	return "", fmt.Errorf("%s", bytes.TrimSpace(output))
}

// writeOverlay returns the path of a file for the go command's -overlay.
func (m mutant) writeOverlay(dir string) (string, error) {
	source, err := m.plant(".")
	if err != nil {
		return "", err
	}
	mutated := filepath.Join(dir, "mutated.go")
	if err := os.WriteFile(mutated, source, 0o600); err != nil {
		return "", err
	}
	replace, err := json.Marshal(map[string]any{"Replace": map[string]string{m.file: mutated}})
	if err != nil {
		return "", err
	}
	overlay := filepath.Join(dir, "overlay.json")
	return overlay, os.WriteFile(overlay, replace, 0o600)
}
