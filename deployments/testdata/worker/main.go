// Command worker stands for a user's own module: it imports the client and the worker, and nothing else of Braid's.
// It deploys a flow on the Braid at BRAID_NATS, runs its one task, and prints the output.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/local"
	"github.com/braidflow/braid/runtime/client"
)

const flow = `{flow: double, nodes: {work: {type: func, ref: double, with: "${input.n}"}}, output: "${nodes.work}"}`

func main() {
	ctx, url := context.Background(), os.Getenv("BRAID_NATS")
	var funcs local.Funcs
	local.Register(&funcs, "double", func(_ context.Context, n int) (int, error) { return 2 * n, nil })
	go func() { log.Fatal(executors.Serve(url, map[string]executors.Executor{local.Type: &funcs})) }()

	braid, err := client.Connect(url)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := braid.Deploy(ctx, []byte(flow)); err != nil {
		log.Fatal(err)
	}
	run, err := braid.Run(ctx, client.Start{Flow: "double", Input: map[string]int{"n": 21}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Status, string(run.Output))
}
