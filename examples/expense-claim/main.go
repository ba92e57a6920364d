// Command expense-claim takes a claim through claim.yaml, and another through claim.bpmn. Each is started twice,
// approved by two people, and booked once in a ledger, although the ledger fails and Braid is restarted.
package main

import (
	"context"
	"embed"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

//go:embed claim.yaml claim.bpmn
var files embed.FS

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	out := log.New(os.Stdout, "", 0)
	err := run(ctx, "claim.yaml", out)
	if err == nil {
		err = run(ctx, "claim.bpmn", out)
	}
	cancel()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, file string, out *log.Logger) error {
	out.Print(file)
	data, err := os.MkdirTemp("", "expense-claim")
	if err != nil {
		return err
	}
	defer os.RemoveAll(data)
	books := startLedger(out)
	defer books.Close()

	books.failing.Store(true)
	id, err := untilTheLedgerFails(ctx, data, file, books, out)
	if err != nil {
		return err
	}
	out.Print("Braid is restarted")
	books.failing.Store(false)

	braid, err := engine.Start(ctx, engine.Config{DataDir: data})
	if err != nil {
		return err
	}
	defer braid.Close()
	ended, err := braid.Wait(ctx, id)
	if err != nil {
		return err
	}
	if ended.Status != wire.Completed {
		return fmt.Errorf("the run is %s: %s", ended.Status, ended.Error)
	}
	out.Print("the run is completed\n\n")
	return nil
}

// untilTheLedgerFails runs an engine of its own, and returns the id of the run that it leaves open.
func untilTheLedgerFails(ctx context.Context, data, file string, books *ledger, out *log.Logger) (string, error) {
	braid, err := engine.Start(ctx, engine.Config{DataDir: data})
	if err != nil {
		return "", err
	}
	defer braid.Close()
	source, err := files.ReadFile(file)
	if err != nil {
		return "", err
	}
	deployed, err := braid.Deploy(ctx, []byte(strings.ReplaceAll(string(source), "https://ledger.example.com", books.URL)))
	if err != nil {
		return "", err
	}

	var started client.Started
	for range 2 {
		input := map[string]any{"claim": "C-7", "amount": 7200}
		started, err = braid.Start(ctx, client.Start{Flow: deployed[0].Flow, Key: "C-7", Input: input})
		if err != nil {
			return "", err
		}
		out.Printf("C-7 is submitted; it had a run already: %t", started.Existed)
	}
	approvers := []wire.Actor{
		{Name: "manager-1", Groups: []string{"managers"}},
		{Name: "controller-1", Groups: []string{"finance"}},
	}
	for _, person := range approvers {
		if err := approveAll(client.WithActor(ctx, person), braid.Client, person, out); err != nil {
			return "", err
		}
	}
	select {
	case <-books.failed:
		return started.Run, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func approveAll(ctx context.Context, braid *client.Client, person wire.Actor, out *log.Logger) error {
	items, _, err := braid.Inbox(ctx, wire.InboxFilter{User: person.Name, Groups: person.Groups})
	if err != nil {
		return err
	}
	for _, item := range items {
		out.Printf("%s approves %s: %s", person.Name, item.Key, item.Name)
		if err := braid.CompleteItem(ctx, item.ID, map[string]bool{"approved": true}); err != nil {
			return err
		}
	}
	return nil
}
