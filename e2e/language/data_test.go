package language

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
)

func TestDataIsUnchangedOnEveryWay(t *testing.T) {
	const values = `[9007199254740993,20270102,[],{},"no","on","007","1e3"]`
	onBothStores(t, func(t *testing.T, r *rig) {
		mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(body)
		}))
		defer mirror.Close()
		id := r.MustStart(r.MustDeploy(fmt.Sprintf(`
flow: f
nodes:
  written: {type: set, with: [9007199254740993, 20270102, [], {}, no, on, 007, 1e3]}
  worked: {type: echo, foreach: input.values, with: "${item}"}
  called: {needs: worked, type: http, ref: %q, with: {body: "${map(nodes.worked, #)}"}}
output: ["${nodes.written}", "${nodes.called.body}", "${input.text}"]`, mirror.URL)), object{"values": wire.JSON(values), "text": "${run.id}"})
		r.MustEnd(id, wire.Completed)
		r.Restart()
		r.completes(id, "["+values+","+values+`,"${run.id}"]`)
	})
}

func TestAnInputStaysInItsPartOfAURL(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		asked := make(chan string, 1)
		service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { asked <- request.RequestURI }))
		defer service.Close()
		flow := r.MustDeploy(`{flow: f, nodes: {a: {type: http, ref: "` + service.URL + `/users/${input.id}/orders?who=${input.id}&all"}}}`)
		r.MustEnd(r.MustStart(flow, object{"id": "a/../b?x=1#y"}), wire.Completed)
		require.Equal(t, "/users/a%2F..%2Fb%3Fx%3D1%23y/orders?who=a%2F..%2Fb%3Fx%3D1%23y&all", <-asked)
	})
}

func TestAFileSavedAnotherWayMakesNoNewVersion(t *testing.T) {
	const clean = "flow: 订单\nnodes:\n  付款: {type: echo, with: 好}\n  发货: {type: echo, with: 好}\noutput: ${nodes.发货}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	anchored := strings.Replace(strings.Replace(clean, "付款: ", "付款: &same ", 1), "发货: {type: echo, with: 好}", "发货: *same", 1)
	onBothStores(t, func(t *testing.T, r *rig) {
		for i, source := range []string{utf16, clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), anchored} {
			deployed, err := r.Deploy(r.ctx, []byte(source))
			r.must(err)
			require.Equal(t, []wire.Deployed{{Flow: "订单", Version: 1, Created: i == 0}}, deployed)
		}
		r.Restart()
		r.completes(r.MustStart("订单", nil), `"好"`)
	})
}

func TestAFaultyFlowIsRefusedWithEveryFault(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		_, err := r.Deploy(r.ctx, []byte(`flow: f
nodes:
  fetch: {type: set, wtth: 1}
  fetch: {type: set}
  use: {type: set, needs: fecth, with: "${nodes.fetch}"}`))
		require.IsType(t, definitions.Faults{}, err)
		require.EqualError(t, err, `3:22: unknown key "wtth" in the node "fetch"; did you mean "with"?
4:3: "fetch" is repeated; it is already on line 3, so rename or remove one
5:27: there is no node "fecth"; did you mean "fetch"?
5:40: "fetch" is not an ancestor of "use", so it may not have run; add it to needs`)
		_, err = r.Deploy(r.ctx, []byte(`{flow: f, nodes: {a: {type: set, needs: b}, b: {type: set, needs: a}}}`))
		require.ErrorContains(t, err, "1:67: cycle: a -> b -> a")
		_, err = r.Flow(r.ctx, "f", 0)
		require.ErrorIs(t, err, wire.NotFound)
	})
}
