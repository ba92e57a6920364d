package client_test

import (
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
)

func TestADeployHasTheCompilersFaults(t *testing.T) {
	b := start(t)
	for _, source := range []string{"", "\xff\xfe\x00", `{flow: f, nodes: {a: {type: set, after: [b], unknown: 1}}}`} {
		_, want := load.Flows([]byte(source))
		require.IsType(t, definitions.Faults{}, want)
		_, err := b.Deploy(t.Context(), []byte(source))
		require.Equal(t, want, err)
	}
}

func TestTheLargestFileDeploysThroughSmallMessages(t *testing.T) {
	t.Parallel()
	outside := testbed.StartNATS(t, func(options *server.Options) { options.MaxPayload = 1 << 20 })
	b := testbed.Start(t, engine.Config{NATS: outside.URL, DataDir: t.TempDir()})
	const flow = "\n{flow: large, nodes: {a: {type: set, with: 1}}}"
	source := strings.Repeat("#", definitions.MaxFileSize-len(flow)) + flow
	stored, err := b.Flow(t.Context(), b.MustDeploy(source), 0)
	require.NoError(t, err)
	require.True(t, string(stored.Source) == source)

	_, err = b.Deploy(t.Context(), []byte(source+source))
	require.ErrorAs(t, err, &definitions.Faults{})
	require.ErrorContains(t, err, "larger than 8 MiB")
}
