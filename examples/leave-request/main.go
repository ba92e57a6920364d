// Command leave-request takes one request through the state machine in leave.yaml.
package main

import (
	"context"
	_ "embed"
	"errors"
	"log"
	"os"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

//go:embed leave.yaml
var flow []byte

var requests = []struct {
	user, trigger string
	data          any
}{
	{"employee", "submit", map[string]int{"days": 5}},
	{"employee", "submit", map[string]int{"days": 3}},
	{"manager", "reject", nil},
	{"employee", "resubmit", map[string]int{"days": 2}},
	{"manager", "approve", nil},
	{"clerk", "archive", nil},
}

func main() {
	if err := run(context.Background(), log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out *log.Logger) error {
	braid, err := engine.Start(ctx, engine.Config{})
	if err != nil {
		return err
	}
	defer braid.Close()
	if _, err := braid.Deploy(ctx, flow); err != nil {
		return err
	}
	started, err := braid.Start(ctx, client.Start{Flow: "leave-request", Input: map[string]string{"employee": "employee-1"}})
	if err != nil {
		return err
	}

	var leave *wire.Run
	for _, request := range requests {
		err := braid.Transition(client.WithActor(ctx, wire.Actor{Name: request.user}), started.Run, request.trigger, request.data)
		if errors.Is(err, wire.Conflict) {
			out.Printf("%s: %s is refused: %v", request.user, request.trigger, err)
			continue
		}
		if err != nil {
			return err
		}
		if leave, err = braid.Get(ctx, started.Run); err != nil {
			return err
		}
		out.Printf("%s: %s → %s", request.user, request.trigger, leave.State)
	}
	out.Printf("\nthe run is %s: %s", leave.Status, leave.Output)
	return nil
}
