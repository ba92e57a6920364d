package executors_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
)

// Any type that is not built in goes to whoever handles it.
func ExampleFunc() {
	shout := executors.Func(func(_ context.Context, task *executors.Task) (any, error) {
		return strings.ToUpper(task.Ref), nil
	})

	ctx := context.Background()
	braid, err := engine.Start(ctx, engine.Config{Executors: map[string]executors.Executor{"shout": shout}})
	if err != nil {
		log.Fatal(err)
	}
	defer braid.Close()
	if _, err := braid.Deploy(ctx, []byte(`{flow: greet, nodes: {loud: {type: shout, ref: hello}}, output: "${nodes.loud}"}`)); err != nil {
		log.Fatal(err)
	}
	run, err := braid.Run(ctx, client.Start{Flow: "greet"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", run.Output)
	// Output: "HELLO"
}
