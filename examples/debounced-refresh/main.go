// Command debounced-refresh publishes a burst of changes to two customers, and gets one run of refresh.yaml for each.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"log"
	"os"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/local"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

//go:embed refresh.yaml
var flow []byte

type change struct {
	ID    int    `json:"id"`
	Field string `json:"field"`
}

var burst = []change{{7, "email"}, {8, "phone"}, {7, "address"}, {7, "email"}}

type profile struct {
	ID     int      `json:"id"`
	Fields []string `json:"fields"`
}

func main() {
	if err := run(context.Background(), log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out *log.Logger) error {
	var funcs local.Funcs
	local.Register(&funcs, "rebuild-profile", func(_ context.Context, p profile) (profile, error) {
		out.Printf("customer %d: rebuilding %v", p.ID, p.Fields)
		return p, nil
	})
	local.Register(&funcs, "index-profile", func(_ context.Context, p profile) (any, error) {
		out.Printf("customer %d: indexing", p.ID)
		return nil, nil
	})
	braid, err := engine.Start(ctx, engine.Config{Executors: map[string]executors.Executor{local.Type: &funcs}})
	if err != nil {
		return err
	}
	defer braid.Close()
	if _, err := braid.Deploy(ctx, flow); err != nil {
		return err
	}
	completions, err := braid.Link().Conn.SubscribeSync("braid.runs.debounced-refresh.completed")
	if err != nil {
		return err
	}

	for _, event := range burst {
		out.Printf("customer %d: %s changed", event.ID, event.Field)
		if err := braid.Emit(ctx, "customers.changed", event); err != nil {
			return err
		}
	}
	for handled := 0; handled < len(burst); {
		msg, err := completions.NextMsgWithContext(ctx)
		if err != nil {
			return err
		}
		var event wire.Lifecycle
		var output struct{ ID, Events int }
		if err := json.Unmarshal(msg.Data, &event); err != nil {
			return err
		}
		if err := json.Unmarshal(event.Output, &output); err != nil {
			return err
		}
		out.Printf("customer %d: one run for %d of the events", output.ID, output.Events)
		handled += output.Events
	}
	return nil
}
