package compile_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/compile"
	"github.com/braidflow/braid/runtime/wire"
)

func TestAPlainRequestIsCompiledAlsoAfterAPanic(t *testing.T) {
	t.Parallel()
	l, err := transport.Dial(testbed.StartNATS(t).URL, "")
	require.NoError(t, err)
	t.Cleanup(l.Close)
	stop, err := compile.Serve(l, func(source []byte) ([]*plan.Flow, error) {
		if len(source) == 0 {
			panic("no source")
		}
		return load.Flows(source)
	}, zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(stop)
	ask := func(source string) (compiled protocol.Compiled) {
		answer, err := l.Conn.Request("braid.compile", []byte(source), testbed.Patience)
		require.NoError(t, err)
		require.NoError(t, protocol.Unmarshal(answer.Data, &compiled))
		return compiled
	}

	require.Equal(t, wire.Errorf(wire.Internal, "Braid failed to compile the file: no source"), ask("").Error)

	flows := ask(`{flow: f, triggers: [{event: e}, {event: s, stream: S}], nodes: {a: {type: set, with: 1}}}`).Flows
	require.Len(t, flows, 1)
	require.Equal(t, []string{"S"}, flows[0].Streams)
	decoded, err := plan.Decode(flows[0].Plan)
	require.NoError(t, err)
	require.Equal(t, "f", decoded.ID)
}
