// Command order-saga runs order.yaml twice: one order is shipped, and one that cannot be is refunded and released.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"log"
	"os"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/local"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
)

//go:embed order.yaml
var flow []byte

type fields = map[string]any

// services stands in for the warehouse, the payment provider and the carrier.
func services(out *log.Logger) *local.Funcs {
	funcs := new(local.Funcs)
	for name, receipt := range map[string]fields{
		"reserve-stock": {"reservation": "R-1"}, "release-stock": nil,
		"charge-card": {"payment": "P-1"}, "refund": nil,
		"ship": {"tracking": "T-1"},
	} {
		local.Register(funcs, name, func(ctx context.Context, in fields) (fields, error) {
			out.Printf("  %s %s", name, executors.Current(ctx).With)
			if in["address"] == "nowhere" {
				return nil, executors.Permanent(errors.New("no carrier goes there"))
			}
			return receipt, nil
		})
	}
	return funcs
}

func main() {
	if err := run(context.Background(), log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out *log.Logger) error {
	braid, err := engine.Start(ctx, engine.Config{Executors: map[string]executors.Executor{local.Type: services(out)}})
	if err != nil {
		return err
	}
	defer braid.Close()
	if _, err := braid.Deploy(ctx, flow); err != nil {
		return err
	}

	for _, order := range []struct{ id, address string }{{"A-1", "Dock 4"}, {"A-2", "nowhere"}} {
		out.Printf("order %s", order.id)
		input := fields{"order": order.id, "amount": 120}
		started, err := braid.Start(ctx, client.Start{Flow: "order-saga", Key: order.id, Input: input})
		if err != nil {
			return err
		}
		// The run keeps a signal until it reaches the node that waits for it.
		if err := braid.Signal(ctx, started.Run, "packed", fields{"address": order.address}); err != nil {
			return err
		}
		saga, err := braid.Wait(ctx, started.Run)
		if err != nil {
			return err
		}
		out.Printf("  %s: %s", saga.Status, cmp.Or(saga.Error, string(saga.Output)))
	}
	return nil
}
