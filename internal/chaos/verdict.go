//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/runtime/wire"
)

// stillness is how long no run may end before those that are left count as stuck.
const stillness = time.Minute

// judge waits for the runs to end, and compares what Braid says with what the workers saw.
func judge(ctx context.Context, l *load, dir string, out io.Writer) error {
	l.starting.Wait()
	completed, err := l.awaitCompletions(ctx)
	if err != nil {
		return err
	}
	file, err := os.Open(filepath.Join(dir, journalFile))
	if err != nil {
		return err
	}
	defer file.Close()
	j, err := readJournal(file)
	if err != nil {
		return err
	}
	runs, err := l.list(ctx)
	if err != nil {
		return err
	}
	if err := l.readBack(ctx, j, runs); err != nil {
		return err
	}
	j.compare(l.jobs, len(runs), completed)
	fmt.Fprintf(out, "\n%d runs, children included; %d handler calls, of which %d were repeats; "+
		"%d requests were told to try again\n", len(runs), j.calls, j.repeats, l.repeats.Load())
	if j.findings != nil {
		shown := j.findings[:min(len(j.findings), 20)]
		return fmt.Errorf("%d findings, among them:\n%s", len(j.findings), strings.Join(shown, "\n"))
	}
	fmt.Fprintln(out, "No run was lost, stuck, started twice or out of order.")
	return nil
}

// awaitCompletions returns, by run, the outputs that lifecycle events told of.
func (l *load) awaitCompletions(ctx context.Context) (map[string]string, error) {
	n := l.Link().Namespace
	var subjects []string
	for _, flow := range slices.Concat(l.parents[:], l.children[:]) {
		subjects = append(subjects, n.Lifecycle(flow, string(wire.Completed)))
	}
	config := jetstream.OrderedConsumerConfig{FilterSubjects: subjects}
	consumer, err := l.Link().JetStream.OrderedConsumer(ctx, n.LifecycleStream(), config)
	if err != nil {
		return nil, err
	}
	messages, err := consumer.Messages()
	if err != nil {
		return nil, err
	}
	defer messages.Stop()
	outputs := map[string]string{}
	for len(outputs) < 2*l.jobs {
		waiting, cancel := context.WithTimeout(ctx, stillness)
		msg, err := messages.Next(jetstream.NextContext(waiting))
		cancel()
		if err != nil {
			break
		}
		var event struct{ ID, Output string }
		if err := json.Unmarshal(msg.Data(), &event); err != nil {
			return nil, err
		}
		if told, before := outputs[event.ID]; before && told != event.Output {
			return nil, fmt.Errorf("the run %s completed with two outputs", event.ID)
		}
		outputs[event.ID] = event.Output
	}
	return outputs, context.Cause(ctx)
}

// list returns the ids of all the jobs' runs.
func (l *load) list(ctx context.Context) (runs []string, err error) {
	for _, flow := range slices.Concat(l.parents[:], l.children[:]) {
		filter := wire.RunFilter{Flow: flow, Page: wire.Page{Limit: wire.MaxLimit}}
		for more := true; more; more = filter.Cursor != "" {
			page, next, err := l.Runs(ctx, filter)
			if err != nil {
				return nil, err
			}
			for _, run := range page {
				runs = append(runs, run.ID)
			}
			filter.Cursor = next
		}
	}
	return runs, nil
}

func (j *journal) compare(jobs, runs int, completed map[string]string) {
	for job := range jobs {
		for _, id := range []stepID{{job, "last"}, {job, "child"}} {
			if s := j.steps[id]; s == nil {
				j.find("lost or stuck: %s of job %d has no call", id.name, job)
			} else if output, told := completed[s.run]; told {
				j.take(id, output, "the event of "+s.run)
			} else {
				j.find("lost or stuck: no event says that %s completed", s.run)
			}
		}
	}
	if runs != 2*jobs {
		j.find("lost or twice: there are %d runs in place of %d", runs, 2*jobs)
	}
}

// readBack checks each run as a user would read it, which for most is from the archive.
func (l *load) readBack(ctx context.Context, j *journal, runs []string) error {
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(64)
	// In this order, neighbours share a chunk of the archive.
	for _, id := range slices.Sorted(slices.Values(runs)) {
		group.Go(func() error {
			run, err := l.Get(ctx, id)
			if err != nil {
				return fmt.Errorf("cannot read the run %s back: %w", id, err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			return j.checkRun(run)
		})
	}
	return group.Wait()
}

func (j *journal) checkRun(run *wire.Run) error {
	if run.Status != wire.Completed {
		nodes, err := json.Marshal(run.Nodes)
		j.find("stuck: %s is %s: %s", run.ID, run.Status, nodes)
		return err
	}
	var input call
	var output string
	if err := errors.Join(json.Unmarshal(run.Input, &input), json.Unmarshal(run.Output, &output)); err != nil {
		return err
	}
	if err := checkCargo(run.Input); err != nil {
		j.find("changed: the input of %s: %v", run.ID, err)
	}
	name := "last"
	if run.Parent != "" {
		name = "child"
	}
	j.take(stepID{input.Job, name}, output, "the output of "+run.ID)
	return nil
}
