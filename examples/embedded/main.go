// Command embedded runs Braid inside a Go program. Set Config.DataDir, and its runs outlast the process.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/local"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
)

const flow = `
flow: hello
nodes:
  greet: {type: func, ref: greet, with: {name: "${input.name}"}}
output: ${nodes.greet}
`

func main() {
	ctx := context.Background()
	funcs := new(local.Funcs)
	local.Register(funcs, "greet", func(_ context.Context, in struct{ Name string }) (string, error) {
		return "Hello, " + in.Name, nil
	})
	braid := must(engine.Start(ctx, engine.Config{Executors: map[string]executors.Executor{local.Type: funcs}}))
	defer braid.Close()
	must(braid.Deploy(ctx, []byte(flow)))
	run := must(braid.Run(ctx, client.Start{Flow: "hello", Input: map[string]string{"name": "world"}}))
	fmt.Println(run.Status, string(run.Output))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
