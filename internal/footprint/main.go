//go:build linux

// Footprint measures the memory and processor time of a real braid serve:
// idle, with many waiting or finished runs, or under a long load.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/braidflow/braid/internal/process"
)

type options struct {
	runs      int
	period    time.Duration
	retention time.Duration
	embedded  bool
	braid     string
}

var measures = map[string]func(*rig, context.Context) error{
	"idle":     (*rig).idle,
	"waiting":  (*rig).waiting,
	"finished": (*rig).finished,
	"soak":     (*rig).soak,
}

func main() {
	log.SetFlags(0)
	var o options
	flag.IntVar(&o.runs, "runs", 200_000, "waiting and finished: how many runs")
	flag.DurationVar(&o.period, "for", time.Minute, "idle and soak: how long to measure")
	flag.DurationVar(&o.retention, "retention", time.Minute, "soak: how long finished runs and the log are kept")
	flag.BoolVar(&o.embedded, "embedded", false, "use the embedded store, and not Redis")
	flag.StringVar(&o.braid, "braid", "", "the braid binary (default: build one)")
	flag.Parse()
	if measures[flag.Arg(0)] == nil || flag.NArg() > 1 {
		log.Fatal("usage: footprint [flags] idle|waiting|finished|soak")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "braid-footprint-")
	if err == nil {
		err = run(ctx, flag.Arg(0), o, dir, os.Stdout)
	}
	if err != nil {
		log.Fatalf("%v\nThe logs and data are in %s", err, dir)
	}
	_ = os.RemoveAll(dir)
}

func run(ctx context.Context, measure string, o options, dir string, out io.Writer) (err error) {
	if o.braid, err = process.Braid(ctx, o.braid, dir); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r := &rig{options: o, out: out}
	defer r.close()
	if err := r.prepare(ctx, dir, fail); err != nil {
		return err
	}
	return measures[measure](r, ctx)
}

func megabytes(bytes int) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }
