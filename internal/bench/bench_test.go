package bench

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
)

func brief(shape string) Config {
	return Config{Shape: shape, Inflight: 3, For: time.Millisecond, Engine: engine.Config{Sync: engine.SyncInterval}}
}

func TestShapesHaveTheirNodes(t *testing.T) {
	for shape, nodes := range map[string]int{"chain10": 10, "diamond": 4, "fan100": 102} {
		result, err := Run(t.Context(), brief(shape))
		require.NoError(t, err)
		require.GreaterOrEqual(t, result.Runs, 3)
		require.Equal(t, result.Runs*nodes, result.Nodes, shape)
	}
}

func TestRedisIsLeftAsItWasFound(t *testing.T) {
	redis, config := testbed.StartRedis(t), brief("diamond")
	config.Engine.Redis = redis.URL
	_, err := Run(t.Context(), config)
	require.NoError(t, err)
	require.Empty(t, redis.Client().Keys(t.Context(), "*").Val())
}

func TestAFileWhoseRunsFailGivesNoFigure(t *testing.T) {
	path := filepath.Join(t.TempDir(), "flow.yaml")
	require.NoError(t, os.WriteFile(path, []byte(`{flow: f, nodes: {a: {type: http, ref: "http://a.example"}, b: {needs: a, type: set, with: "${nodes.a.body.total + 1}"}}}`), 0o600))
	_, err := Run(t.Context(), brief(path))
	require.ErrorContains(t, err, "a run ended as failed")
}
