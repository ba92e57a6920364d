package deployments

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAWorkerProgramLinksNoServerStoreOrConsole(t *testing.T) {
	dependencies := func(program string) string {
		list, err := exec.Command("go", "list", "-deps", program).CombinedOutput()
		require.NoError(t, err, "%s", list)
		return string(list)
	}
	worker, whole := dependencies("./testdata/worker"), dependencies("../cmd/braid")
	for _, heavy := range []string{"nats-io/nats-server", "cockroachdb/pebble", "redis/go-redis", "braid/runtime/internal/store", "braid/runtime/console", "braid/scheduler"} {
		require.Contains(t, whole, heavy, "the test looks for a package that Braid does not have")
		require.NotContains(t, worker, heavy)
	}
}
