package speed

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions/flowfile"
	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/link"
)

// records returns a list of about size bytes, of the kind that services return.
func records(size int) json.RawMessage {
	var list []string
	for i := range size / 100 {
		list = append(list, fmt.Sprintf(`{"id":%d,"name":"customer %06d","active":true,"total":%d.25,"tags":["retail","north","gold"]}`, 1000+i, i*7919, i))
	}
	return json.RawMessage(`{"rows":[` + strings.Join(list, ",") + `]}`)
}

// BenchmarkPayloads has each node take in the payload, and return it.
func BenchmarkPayloads(b *testing.B) {
	for _, kb := range []int{1, 10, 100} {
		b.Run(fmt.Sprint(kb, "KB"), func(b *testing.B) {
			braid := startWithFuncs(b)
			flow := braid.MustDeploy(`
flow: d
nodes:
  a: {type: func, ref: echo, with: "${input}"}
  b: {needs: a, type: func, ref: echo, with: {rows: "${nodes.a.rows}"}}
  c: {needs: a, type: func, ref: echo, with: "${nodes.a}"}
  d: {needs: [b, c], type: func, ref: echo, with: {rows: "${nodes.b.rows}", count: "${len(nodes.c.rows)}"}}`)
			drive(b, braid, open, 4, always(flow, records(kb<<10)))
		})
	}
}

func BenchmarkConditions(b *testing.B) {
	braid := startWithFuncs(b)
	flow := braid.MustDeploy(diamond("d", echo+`, when: 'input.id > 3 && input.tier in ["gold", "silver"]'`))
	drive(b, braid, open, 4, always(flow, small))
}

func BenchmarkThousandFlows(b *testing.B) {
	const flows = 1000
	braid := startWithFuncs(b)
	for i := range flows {
		braid.MustDeploy(diamond(fmt.Sprint("d", i), echo))
	}
	drive(b, braid, open, 4, func(i int) client.Start { return client.Start{Flow: fmt.Sprint("d", i%flows), Input: small} })
}

// BenchmarkCorpus runs one graph at a time.
func BenchmarkCorpus(b *testing.B) {
	paths, err := filepath.Glob(testbed.Corpus(b, "dags", "*.json"))
	require.NoError(b, err)
	for _, path := range paths {
		var graph struct {
			Tasks []struct {
				ID      string
				Parents []string
			}
		}
		data, err := os.ReadFile(path)
		require.NoError(b, err)
		require.NoError(b, json.Unmarshal(data, &graph))
		flow := flowfile.Flow{ID: "graph", Nodes: map[string]flowfile.Node{}}
		for _, task := range graph.Tasks {
			flow.Nodes[task.ID] = flowfile.Node{Type: "func", Ref: "echo", Needs: task.Parents}
		}
		source, err := flow.Source()
		require.NoError(b, err)
		name, _, _ := strings.Cut(filepath.Base(path), "-")
		b.Run(fmt.Sprint(name, "-", len(graph.Tasks)), func(b *testing.B) {
			braid := startWithFuncs(b)
			drive(b, braid, 1, len(graph.Tasks), always(braid.MustDeploy(string(source)), nil))
		})
	}
}

// BenchmarkSlowTasks shows how much longer than their one second it takes ten workers to do as many tasks as they have slots.
func BenchmarkSlowTasks(b *testing.B) {
	const workers = 10
	for _, tasks := range []int{100, 10_000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			braid := start(b, nil, 0)
			for range workers {
				l, err := link.Dial(braid.NATSURL, "")
				require.NoError(b, err)
				worker, stopped := executors.New(l, executors.Config{}), make(chan error)
				worker.Handle("slow", executors.Func(func(context.Context, *executors.Task) (any, error) {
					time.Sleep(time.Second)
					return nil, nil
				}), tasks/workers)
				go func() { stopped <- worker.Run(b.Context()) }()
				b.Cleanup(func() { require.NoError(b, <-stopped); l.Close() })
			}
			flow := braid.MustDeploy(fmt.Sprintf(`{flow: slow, nodes: {each: {type: slow, foreach: "${1..%d}", parallel: %[1]d}}}`, tasks))
			drive(b, braid, 1, tasks, always(flow, nil))
		})
	}
}
