package flowtest_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/braidflow/braid/runtime/flowtest"
)

func Example() {
	braid := flowtest.New(flowtest.Config{})
	if _, err := braid.Deploy([]byte(`
flow: trial
nodes:
  week: {type: sleep, with: {for: 7d}}
  remind: {needs: week, type: func, ref: send-mail}
output: ${nodes.remind}`)); err != nil {
		log.Fatal(err)
	}
	braid.Mock("remind", flowtest.Mock{Attempt: 1, Err: errors.New("busy")}, flowtest.Mock{Output: "sent"})

	run, err := braid.Run("trial", nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s after %.0f hours and %d calls: %s\n", run.Status, run.Ended.Sub(run.Created).Hours(), len(braid.Calls), run.Output)
	// Output: completed after 168 hours and 2 calls: "sent"
}

func ExampleEngine_Transition() {
	braid := flowtest.New(flowtest.Config{})
	if _, err := braid.Deploy([]byte(`
flow: parcel
initial: packed
states:
  packed: {}
  delivered: {final: true, on_enter: {type: wait, with: {signal: signed}}}
transitions: [{from: packed, to: delivered, trigger: deliver}]`)); err != nil {
		log.Fatal(err)
	}
	id, err := braid.Start("parcel", nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(braid.Transition(id, "deliver", map[string]int{"door": 7}))
	fmt.Println(braid.Signal(id, "signed", map[string]string{"by": "neighbour"}))
	run, err := braid.Wait(id)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", run.Status, run.Output)
	// Output:
	// <nil>
	// <nil>
	// completed: {"by":"neighbour","door":7}
}
