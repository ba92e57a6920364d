package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// connect starts a throwaway engine, and connects as any program would to the NATS URL of braid serve.
func connect(flow string) (braid *client.Client, stop func()) {
	ctx := context.Background()
	server, err := engine.Start(ctx, engine.Config{NATSListen: "127.0.0.1:0"})
	check(err)
	braid, err = client.Connect(server.NATSURL)
	check(err)
	_, err = braid.Deploy(ctx, []byte(flow))
	check(err)
	return braid, func() {
		braid.Close()
		check(server.Close())
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	braid, stop := connect(`
flow: greet
nodes:
  hello: {type: set, with: "Hello, ${input.name}"}
output: ${nodes.hello}`)
	defer stop()

	run, err := braid.Run(context.Background(), client.Start{Flow: "greet", Input: map[string]string{"name": "world"}})
	check(err)
	fmt.Println(run.Status, string(run.Output))
	// Output: completed "Hello, world"
}

func ExampleClient_Signal() {
	braid, stop := connect(`
flow: order
nodes:
  paid: {type: wait, with: {signal: payment}}
output: ${nodes.paid.amount}`)
	defer stop()
	ctx := context.Background()

	started, err := braid.Start(ctx, client.Start{Flow: "order", Key: "order-17"})
	check(err)
	check(braid.Signal(ctx, started.Run, "payment", map[string]int{"amount": 40}))
	run, err := braid.Wait(ctx, started.Run)
	check(err)
	fmt.Println(run.Key, string(run.Output))
	fmt.Println(errors.Is(braid.Cancel(ctx, run.ID), wire.Conflict))
	// Output:
	// order-17 40
	// true
}

func ExampleClient_Fetch() {
	braid, stop := connect(`
flow: thumbnail
triggers: [{event: image.uploaded}]
nodes:
  resize: {type: images, with: {file: "${input.file}"}}`)
	defer stop()
	ctx := context.Background()

	check(braid.Emit(ctx, "image.uploaded", map[string]string{"file": "cat.png"}))
	tasks, err := braid.Fetch(ctx, client.Fetch{Type: "images", Wait: time.Minute})
	check(err)
	fmt.Println(tasks[0].Node, string(tasks[0].With))
	check(braid.Complete(ctx, tasks[0].Token, "cat-small.png"))
	// Output: resize {"file":"cat.png"}
}

func ExampleWithActor() {
	braid, stop := connect(`
flow: leave
nodes:
  approve: {type: human, with: {groups: [managers]}}`)
	defer stop()
	ctx := client.WithActor(context.Background(), wire.Actor{Name: "manager-1"})

	_, err := braid.Start(ctx, client.Start{Flow: "leave"})
	check(err)
	items, _, err := braid.Inbox(ctx, wire.InboxFilter{Groups: []string{"managers"}})
	check(err)
	check(braid.CompleteItem(ctx, items[0].ID, map[string]bool{"approved": true}))
	fmt.Println(braid.CompleteItem(ctx, items[0].ID, nil))
	// Output: "manager-1" has already completed the task
}
