package scheduler_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/rawlog"
	"github.com/braidflow/braid/runtime/flowtest"
	"github.com/braidflow/braid/runtime/wire"
)

func deployed(t *testing.T, source string) *flowtest.Engine {
	e := flowtest.New(flowtest.Config{})
	_, err := e.Deploy([]byte(source))
	require.NoError(t, err)
	return e
}

// noise is text that does not repeat itself.
func noise(seed uint64, size int) string {
	data := make([]byte, size/2)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return hex.EncodeToString(data)
}

func TestWhatItemsShareIsStoredOnce(t *testing.T) {
	e := deployed(t, `{flow: f, nodes: {send: {type: mail, foreach: "${1..200}",
		with: {to: "${item}", html: "${input.html}", text: "Dear ${item}, ${input.html} Bye, ${item}."}}}}`)
	e.SetWorkers(false)
	html := noise(1, 100_000)
	id, err := e.Start("f", map[string]string{"html": html})
	require.NoError(t, err)
	require.Less(t, rawlog.Of(e).Stored(), 5*len(html))

	e.Mock("send", flowtest.Mock{})
	e.SetWorkers(true)
	want := func(n int) string {
		return fmt.Sprintf(`{"html":%q,"text":"Dear %d, %s Bye, %d.","to":%d}`, html, n, html, n, n)
	}
	require.Len(t, e.Calls, 200)
	for i, call := range e.Calls {
		require.True(t, string(call.With) == want(i+1), "item %d", i)
	}
	e.Archive()
	history, err := e.History(id, "send")
	require.NoError(t, err)
	require.True(t, slices.ContainsFunc(history, func(event wire.HistoryEvent) bool { return string(event.Input) == want(200) }))
}

func TestOutputsNeedNotFitInOneValue(t *testing.T) {
	const items, size = 90, 400_000
	e := deployed(t, `
flow: f
nodes:
  pages: {type: fetch, foreach: "${1..90}", with: "${item}"}
  sizes: {needs: [pages], type: set, foreach: "${nodes.pages}", with: "${len(item)}"}
  whole: {needs: [sizes], type: set, with: "${len(nodes.pages)}", on_error: continue}
output: {total: "${sum(nodes.sizes)}", error: "${errors.whole}"}`)
	e.Mock("pages", flowtest.Mock{Func: func(call flowtest.Call) (any, error) { return noise(uint64(call.Number), size), nil }})
	run, err := e.Run("f", nil)
	require.NoError(t, err)
	require.JSONEq(t, fmt.Sprintf(`{"total": %d, "error": %q}`, items*size,
		"with: ${len(nodes.pages)}: nodes.pages: the items' outputs are together larger than 32 MiB"), string(run.Output))

	before, err := e.History(run.ID, "")
	require.NoError(t, err)
	e.Archive()
	require.Less(t, rawlog.Of(e).Stored(), 10_000)
	archived, err := e.Get(run.ID)
	require.NoError(t, err)
	require.Equal(t, run, archived)
	after, err := e.History(run.ID, "")
	require.NoError(t, err)
	require.True(t, reflect.DeepEqual(before, after))

	require.NoError(t, e.Do("", wire.Command{Action: wire.Rerun, Run: run.ID, Name: "sizes"}))
	e.Archive()
	again, err := e.Wait(run.ID)
	require.NoError(t, err)
	require.Equal(t, run.Output, again.Output)
}

func TestALongErrorKeepsItsHeadAndTail(t *testing.T) {
	e := deployed(t, `{flow: f, nodes: {a: {type: work, foreach: [1], retry: {attempts: 1}}}}`)
	e.Mock("a", flowtest.Mock{Err: errors.New("head" + strings.Repeat("é", 9000) + "tail")})
	run, err := e.Run("f", nil)
	require.NoError(t, err)
	require.Regexp(t, `^node "a" failed: item 0 failed: headé+….*tail$`, run.Error)
	require.Less(t, len(run.Error), 4200)
}
