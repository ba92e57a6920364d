// Command paged-backfill copies a table with backfill.yaml. One row is refused, and a retry goes on from that row.
package main

import (
	"context"
	_ "embed"
	"errors"
	"log"
	"os"
	"sync/atomic"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/local"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
)

//go:embed backfill.yaml
var flow []byte

const tableRows, pageRows, lockedRow = 95, 40, 57

type page struct {
	Rows []int `json:"rows"`
	Next *int  `json:"next"`
}

// A database stands in for the source and the target.
type database struct {
	out      *log.Logger
	unlocked atomic.Bool
	written  atomic.Int64
}

func (d *database) readPage(_ context.Context, in struct{ Cursor int }) (p page, _ error) {
	end := min(in.Cursor+pageRows, tableRows)
	d.out.Printf("reading rows %d to %d", in.Cursor, end-1)
	for row := in.Cursor; row < end; row++ {
		p.Rows = append(p.Rows, row)
	}
	if end < tableRows {
		p.Next = &end
	}
	return p, nil
}

func (d *database) writeRow(_ context.Context, row int) (any, error) {
	if row == lockedRow && !d.unlocked.Load() {
		return nil, executors.Permanent(errors.New("the row is locked"))
	}
	d.written.Add(1)
	return nil, nil
}

func main() {
	if err := run(context.Background(), log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out *log.Logger) error {
	db := &database{out: out}
	funcs := new(local.Funcs)
	local.Register(funcs, "read-page", db.readPage)
	local.Register(funcs, "write-row", db.writeRow)
	braid, err := engine.Start(ctx, engine.Config{Executors: map[string]executors.Executor{local.Type: funcs}})
	if err != nil {
		return err
	}
	defer braid.Close()
	if _, err := braid.Deploy(ctx, flow); err != nil {
		return err
	}

	backfill, err := braid.Run(ctx, client.Start{Flow: "paged-backfill", Input: map[string]string{"table": "orders"}})
	if err != nil {
		return err
	}
	out.Printf("%s after %d writes: %s", backfill.Status, db.written.Load(), backfill.Error)

	db.unlocked.Store(true)
	if err := braid.Retry(ctx, backfill.ID); err != nil {
		return err
	}
	if backfill, err = braid.Wait(ctx, backfill.ID); err != nil {
		return err
	}
	out.Printf("%s after a retry, with %d writes in all: %s", backfill.Status, db.written.Load(), backfill.Output)
	return nil
}
