//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/process"
)

func TestMain(m *testing.M) {
	playRole()
	m.Run()
}

func TestShortChaos(t *testing.T) {
	braid, err := process.Braid(t.Context(), "", t.TempDir())
	require.NoError(t, err)
	for name, o := range map[string]options{
		"cluster":  {faults: 7, atOnce: 3, hold: 4 * time.Second, only: "kill|SIGSTOP scheduler|cut"},
		"embedded": {faults: 6, atOnce: 1, hold: time.Second, only: "kill", embedded: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			o.runs, o.seed, o.braid = 400, 1, braid
			if err := run(t.Context(), o, dir, t.Output()); err != nil {
				logs, _ := filepath.Glob(filepath.Join(dir, "s*.log"))
				for _, path := range logs {
					text, _ := os.ReadFile(path)
					t.Logf("%s:\n%s", path, text)
				}
				t.Fatal(err)
			}
		})
	}
}

func TestChecksFindEachKindOfFault(t *testing.T) {
	began := func(step string, after ...string) call { return call{Step: step, Run: "R", Key: step, After: after} }
	ended := func(step, result string) call { return call{Step: step, Run: "R", Key: step, Result: result} }
	for want, calls := range map[string][]call{
		"out of order":           {began("first"), began("child", "a"), ended("first", "a")},
		"two results of first":   {began("first"), ended("first", "a"), began("first"), ended("first", "b"), began("item0", "a"), began("item1", "b")},
		"ran as first and as re": {began("first"), {Step: "first", Key: "rerun"}},
		"last of job 0 has no":   {began("first")},
		"no event says that R":   {began("child", "a")},
		"1 runs in place of 2":   nil,
	} {
		j := &journal{steps: map[stepID]*step{}}
		for _, c := range calls {
			j.note(c)
		}
		j.compare(1, 1, nil)
		require.Contains(t, strings.Join(j.findings, "\n"), want)
	}
}
