package local_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/local"
	"github.com/braidflow/braid/runtime/wire"
)

type audit struct {
	Revision uint8 `json:"revision,omitempty"`
}

type order struct {
	audit
	ID     int64          `json:"id,omitempty"`
	Name   string         `json:"name,omitempty"`
	Paid   *bool          `json:"paid,omitempty"`
	Due    time.Time      `json:"due,omitzero"`
	Wait   time.Duration  `json:"wait,omitempty"`
	Quoted int            `json:"quoted,omitempty,string"`
	Parts  []order        `json:"parts,omitempty"`
	Counts map[string]int `json:"counts,omitempty"`
	Blob   []byte         `json:"blob,omitempty"`
	Extra  any            `json:"extra,omitempty"`
}

type measure struct {
	Price float64 `json:"price,omitempty"`
	Small float32 `json:"small,omitempty"`
	Pair  [2]int  `json:"pair,omitzero"`
}

// through returns what a function that takes a T is given, as JSON.
func through[T any](t *testing.T, with string) (string, error) {
	var funcs local.Funcs
	local.Register(&funcs, "echo", func(_ context.Context, input T) (T, error) { return input, nil })
	output, err := funcs.Execute(t.Context(), &executors.Task{Ref: "echo", With: wire.JSON(with)})
	if err != nil {
		var failure *executors.Failure
		require.ErrorAs(t, err, &failure)
		require.True(t, failure.Permanent)
		return "", err
	}
	encoded, err := json.Marshal(output)
	return string(encoded), err
}

func requireConverted[T any](t *testing.T, cases map[string]string) {
	for with, want := range cases {
		got, err := through[T](t, with)
		require.NoError(t, err, with)
		require.Equal(t, want, got, with)
	}
}

func requireRefused[T any](t *testing.T, cases map[string]string) {
	for with, cause := range cases {
		_, err := through[T](t, with)
		require.ErrorContains(t, err, cause, with)
	}
}

func TestWhatConvertsWithoutLoss(t *testing.T) {
	requireConverted[order](t, map[string]string{
		``: `{}`, `null`: `{}`, `{"id":null,"unknown":1}`: `{}`,
		`{"id":"3"}`: `{"id":3}`, `{"ID":3.0}`: `{"id":3}`, `{"id":1e3}`: `{"id":1000}`,
		`{"id":"9007199254740993"}`:               `{"id":9007199254740993}`,
		`{"name":9007199254740993,"paid":"true"}`: `{"name":"9007199254740993","paid":true}`,
		`{"revision":"7","wait":"2s"}`:            `{"revision":7,"wait":2000000000}`,
		`{"quoted":"4","blob":"AQ==","id":"1"}`:   `{"id":1,"quoted":"4","blob":"AQ=="}`,
		`{"parts":[ {"counts":{"a": "2"}} ]}`:     `{"parts":[{"counts":{"a":2}}]}`,
		`{"id":"1","extra":9007199254740993}`:     `{"id":1,"extra":9007199254740993}`,
	})
	requireConverted[measure](t, map[string]string{`{"price":"0.1","small":3,"pair":[1,"2"]}`: `{"price":0.1,"small":3,"pair":[1,2]}`})
	requireConverted[int](t, map[string]string{`"3"`: `3`, ` 3.0 `: `3`})
}

func TestAnythingElseIsRefusedByName(t *testing.T) {
	requireRefused[order](t, map[string]string{
		`{"id":3.5}`:   `the input of "echo": with.id: 3.5 does not convert to int64 without loss`,
		`{"id":"007"}`: "with.id", `{"id":""}`: "with.id", `{"id":true}`: "with.id", `{"id":[1]}`: "with.id",
		`{"id":9223372036854775808}`: "with.id", `{"id":1e999999999}`: "with.id",
		`{"revision":256}`: "with.revision", `{"revision":-1}`: "with.revision", `{"paid":1}`: "with.paid", `{"paid":"no"}`: "with.paid",
		`{"name":{}}`: "with.name", `{"due":"tomorrow"}`: "with.due", `{"parts":[{},{"counts":{"a":"x"}}]}`: "with.parts[1].counts.a",
		`[]`: "with: [] does not convert to an object",
	})
	requireRefused[measure](t, map[string]string{
		`{"price":9007199254740993}`: "with.price", `{"price":"NaN"}`: "with.price", `{"price":1e400}`: "with.price",
		`{"small":16777217}`: "with.small", `{"pair":[1,2,3]}`: "with.pair: the list has 3 elements",
	})
}

func TestANameIsRegisteredOnce(t *testing.T) {
	var funcs local.Funcs
	register := func() { local.Register(&funcs, "a", func(context.Context, any) (any, error) { return nil, nil }) }
	register()
	require.PanicsWithValue(t, `the func "a" is registered twice`, register)
}
