package language

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions/flowfile"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/wire"
)

func readGraph(t *testing.T, path string) flowfile.Flow {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var graph struct {
		Name  string
		Tasks []struct {
			ID      string
			Parents []string
		}
	}
	require.NoError(t, json.Unmarshal(data, &graph))
	flow := flowfile.Flow{ID: graph.Name, Nodes: map[string]flowfile.Node{}}
	for _, task := range graph.Tasks {
		flow.Nodes[task.ID] = flowfile.Node{Type: "echo", Needs: task.Parents}
	}
	return flow
}

func TestRealGraphsRunEachNodeOnceAndAfterItsPredecessors(t *testing.T) {
	paths, err := filepath.Glob(testbed.Corpus(t, "dags", "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	onBothStores(t, func(t *testing.T, r *rig) {
		for _, path := range paths {
			flow := readGraph(t, path)
			source, err := flow.Source()
			require.NoError(t, err)
			run := r.MustEnd(r.launch(string(source)), wire.Completed)

			calls, done := r.called(run.ID), map[string]bool{}
			require.Len(t, calls, len(flow.Nodes), flow.ID)
			for _, id := range calls {
				require.False(t, done[id], "%s ran twice", id)
				for _, need := range flow.Nodes[id].Needs {
					require.True(t, done[need] && run.Nodes[need].Ended.Before(run.Nodes[id].Started), "%s began before %s ended", id, need)
				}
				done[id] = true
			}
		}
	})
}
