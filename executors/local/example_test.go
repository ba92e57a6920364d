package local_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/local"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
)

type Line struct {
	Cents    int `json:"cents"`
	Quantity int `json:"quantity"`
}

func total(_ context.Context, line Line) (int, error) {
	if line.Quantity < 1 {
		return 0, executors.Permanent(errors.New("nothing was ordered"))
	}
	return line.Cents * line.Quantity, nil
}

func ExampleRegister() {
	var funcs local.Funcs
	local.Register(&funcs, "total", total)

	ctx := context.Background()
	braid, err := engine.Start(ctx, engine.Config{Executors: map[string]executors.Executor{local.Type: &funcs}})
	if err != nil {
		log.Fatal(err)
	}
	defer braid.Close()
	if _, err := braid.Deploy(ctx, []byte(`
flow: price
nodes:
  total: {type: func, ref: total, with: {cents: 250, quantity: "${input.quantity}"}}
output: ${nodes.total}
`)); err != nil {
		log.Fatal(err)
	}
	for _, quantity := range []any{"3", 0} {
		run, err := braid.Run(ctx, client.Start{Flow: "price", Input: map[string]any{"quantity": quantity}})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q\n", run.Status, run.Output)
	}
	// Output:
	// completed "750"
	// failed ""
}

// A worker in a process of its own needs only the URL of NATS.
func ExampleFuncs_Serve() {
	var funcs local.Funcs
	local.Register(&funcs, "total", total)
	if err := funcs.Serve("nats://127.0.0.1:4222"); err != nil {
		log.Fatal(err)
	}
}
