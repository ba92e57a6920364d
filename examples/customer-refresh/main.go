// Command customer-refresh publishes one event on NATS, and watches it start
// user → (orders, account) → summary through a Go function, an HTTP service and a NATS consumer.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/local"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

//go:embed flow.yaml
var flow string

func main() {
	if err := run(log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

func run(out *log.Logger) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	var funcs local.Funcs
	local.Register(&funcs, "refresh-user", refreshUser)
	braid, err := engine.Start(ctx, engine.Config{
		NATSListen: "127.0.0.1:0",
		Executors:  map[string]executors.Executor{local.Type: &funcs},
	})
	if err != nil {
		return err
	}
	defer braid.Close()

	// The rest of the company knows only NATS and HTTP.
	conn, err := nats.Connect(braid.NATSURL)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := startAccounts(conn, out); err != nil {
		return err
	}
	orders := startOrders(out)
	defer orders.Close()

	if _, err := braid.Deploy(ctx, []byte(strings.ReplaceAll(flow, "https://orders.example.com", orders.URL))); err != nil {
		return err
	}
	id, err := changeCustomer(ctx, conn, out)
	if err != nil {
		return err
	}
	if _, err := braid.Wait(ctx, id); err != nil {
		return err
	}
	result, err := braid.Get(ctx, id)
	if err != nil {
		return err
	}
	return report(result, out)
}

// changeCustomer publishes the event, and returns the id of the run that it starts.
func changeCustomer(ctx context.Context, conn *nats.Conn, out *log.Logger) (string, error) {
	starts, err := conn.SubscribeSync("braid.runs.customer-refresh.started")
	if err != nil {
		return "", err
	}
	const subject, event = "braid.events.customers.changed", `{"id": 42, "tier": "gold"}`
	out.Printf("publishing %s on %s\n\n", event, subject)
	if err := conn.Publish(subject, []byte(event)); err != nil {
		return "", err
	}
	msg, err := starts.NextMsgWithContext(ctx)
	if err != nil {
		return "", err
	}
	var started wire.Lifecycle
	err = json.Unmarshal(msg.Data, &started)
	return started.ID, err
}

func report(run *wire.Run, out *log.Logger) error {
	out.Println()
	for _, id := range []string{"user", "orders", "account", "summary"} {
		node := run.Nodes[id]
		if node.Attempts > 1 {
			out.Printf("%-8s %s at attempt %d", id, node.Status, node.Attempts)
		} else {
			out.Printf("%-8s %s", id, node.Status)
		}
	}
	if run.Status != wire.Completed {
		return fmt.Errorf("the run ended as %s: %s", run.Status, run.Error)
	}
	out.Printf("\nrun %s completed: %s", run.ID, run.Output)
	return nil
}
