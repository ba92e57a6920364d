//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

// journalFile is where all workers note their calls. The order of its lines is the order in which things happened.
const journalFile = "calls.jsonl"

// A call is noted when its handler begins, and again, with its result, when it ends.
type call struct {
	Job     int      `json:"job"`
	Step    string   `json:"step"`
	After   []string `json:"after,omitempty"`
	Run     string   `json:"run"`
	Key     string   `json:"key"`
	Attempt int      `json:"attempt"`
	Result  string   `json:"result,omitempty"`
}

type stepID struct {
	job  int
	name string
}

type step struct {
	run, key string
	calls    int
	// results are what its calls returned, and taken is the one that Braid passed on.
	results []string
	taken   string
}

// A journal is what the workers saw. It owes nothing to Braid's own records.
type journal struct {
	steps map[stepID]*step
	calls int
	// repeats are the calls beyond those that a run without faults makes.
	repeats  int
	findings []string
}

func (j *journal) find(format string, args ...any) {
	j.findings = append(j.findings, fmt.Sprintf(format, args...))
}

func readJournal(from io.Reader) (*journal, error) {
	j := &journal{steps: map[stepID]*step{}}
	for lines := json.NewDecoder(from); lines.More(); {
		var c call
		if err := lines.Decode(&c); err != nil {
			return nil, err
		}
		j.note(c)
	}
	return j, nil
}

func (j *journal) note(c call) {
	id := stepID{c.Job, c.Step}
	s := j.steps[id]
	if s == nil {
		s = &step{run: c.Run, key: c.Key}
		j.steps[id] = s
	}
	if c.Result != "" {
		s.results = append(s.results, c.Result)
		return
	}
	j.calls++
	s.calls++
	if s.calls > 2 || s.calls > 1 && c.Step != "flaky" {
		j.repeats++
	}
	if c.Key != s.key {
		j.find("twice: %s of job %d ran as %s and as %s", c.Step, c.Job, s.key, c.Key)
	}
	for i, name := range predecessors[c.Step] {
		j.take(stepID{c.Job, name}, c.After[i], c.Key)
	}
}

// take checks a result that Braid showed to someone: a call must have returned it before, and nobody may have been shown another.
func (j *journal) take(id stepID, result, taker string) {
	switch s := j.steps[id]; {
	case s == nil || !slices.Contains(s.results, result):
		j.find("out of order: %s was given %q, which %s had not returned", taker, result, id.name)
	case s.taken != "" && s.taken != result:
		j.find("twice: two results of %s took effect", s.key)
	default:
		s.taken = result
	}
}
