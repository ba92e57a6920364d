package language

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/flowtest"
	"github.com/braidflow/braid/runtime/wire"
)

func (r *rig) awaitRefusals(flow string, count int) (refused []wire.Refusal) {
	testbed.Eventually(r.t, fmt.Sprint(count, " events are refused"), func() bool {
		refused, _, _ = r.RefusalsOf(r.ctx, flow, wire.Page{})
		return len(refused) == count
	})
	return refused
}

func TestRefusedEventsAreKeptWholeAndRetriedOnceForTheirFlow(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		const source = `{flow: %s, inputs: {size: {enum: [%s]}}, triggers: [{event: order}], nodes: {a: {type: set}}}`
		r.MustDeploy(fmt.Sprintf(source, "strict", "s"))
		r.MustDeploy(fmt.Sprintf(source, "lenient", "s, m, l"))
		large := fmt.Sprintf(`{"size":"m","text":%q}`, strings.Repeat("é", 50_000))
		r.must(r.Emit(r.ctx, "order", wire.JSON(large)))
		r.must(r.Emit(r.ctx, "order", map[string]string{"size": "l"}))
		refused := r.awaitRefusals("strict", 2)
		require.Equal(t, large, string(refused[1].Data))
		r.awaitRuns("lenient", 2)

		retry := func(ids ...string) int {
			count, err := r.RetryRefusals(r.ctx, "strict", ids...)
			r.must(err)
			return count
		}
		r.MustDeploy(fmt.Sprintf(source, "strict", "s, m"))
		require.Equal(t, 2, retry())
		require.Equal(t, large, string(r.MustGet(r.awaitRuns("strict", 1)[0]).Input))
		require.Equal(t, refused[0].ID, r.awaitRefusals("strict", 1)[0].ID)
		require.Zero(t, retry(refused[1].ID, "unknown"))

		_, err := r.Disable(r.ctx, "strict")
		r.must(err)
		r.must(r.Emit(r.ctx, "order", map[string]string{"size": "s"}))
		missed := r.awaitRefusals("strict", 2)[0]
		_, err = r.RetryRefusals(r.ctx, "strict")
		require.ErrorIs(t, err, wire.Conflict)
		_, err = r.Enable(r.ctx, "strict")
		r.must(err)
		require.Equal(t, 1, retry(missed.ID))
		r.awaitRuns("strict", 2)
		r.awaitRuns("lenient", 3)
	})
}

func TestAMisfitAtTheEndOfADebounceIsRefusedAlone(t *testing.T) {
	e := flowtest.New(flowtest.Config{})
	_, err := e.Deploy([]byte(`{flow: f, inputs: {size: {enum: [s]}}, triggers: [{event: "order.*", debounce: {quiet: 1s}}],
		nodes: {a: {type: set}}, output: "${len(input.events)}"}`))
	require.NoError(t, err)
	for _, size := range []string{"s", "s", "s", "xl"} {
		require.NoError(t, e.Emit(flowtest.Event{Name: "order." + size, Data: map[string]string{"size": size}}))
	}
	e.Advance(time.Minute)
	run, err := e.Get(e.Runs("f")[0].ID)
	require.NoError(t, err)
	require.Equal(t, "3", string(run.Output))
	require.Len(t, e.Refusals(), 1)
	require.Equal(t, "order.xl", e.Refusals()[0].Event)
}

func TestOneIDInTwoStreamsIsTwoEvents(t *testing.T) {
	e := flowtest.New(flowtest.Config{})
	_, err := e.Deploy([]byte(`{flow: f, triggers: [{event: a, stream: A}, {event: b, stream: B}], nodes: {a: {type: set}}}`))
	require.NoError(t, err)
	for _, stream := range []string{"A", "B", "B"} {
		require.NoError(t, e.Emit(flowtest.Event{Name: strings.ToLower(stream), Stream: stream, ID: "1"}))
	}
	require.Len(t, e.Runs("f"), 2)
}
