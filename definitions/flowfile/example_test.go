package flowfile_test

import (
	"fmt"
	"log"

	"github.com/braidflow/braid/definitions/flowfile"
	"github.com/braidflow/braid/runtime/flowtest"
)

// A flow built in Go is deployed like a file: here on the test engine, and with client.Deploy on a server.
func ExampleFlow() {
	flow := flowfile.Flow{
		ID:     "prices",
		Inputs: map[string]flowfile.Field{"net": {Type: "integer", Required: true}},
		Nodes:  map[string]flowfile.Node{},
		Output: "${nodes}",
	}
	for country, tax := range map[string]int{"de": 19, "fr": 20} {
		flow.Nodes[country] = flowfile.Node{Type: "set", With: fmt.Sprintf("${input.net * %d / 100}", 100+tax)}
	}
	source, err := flow.Source()
	if err != nil {
		log.Fatal(err)
	}

	braid := flowtest.New(flowtest.Config{})
	if _, err := braid.Deploy(source); err != nil {
		log.Fatal(err)
	}
	run, err := braid.Run("prices", map[string]int{"net": 200})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Status, string(run.Output))
	// Output: completed {"de":238,"fr":240}
}
