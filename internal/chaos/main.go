//go:build unix

// Chaos runs Braid as real processes on loopback, breaks them again and again, and checks
// that no run is lost, stuck or out of order.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/braidflow/braid/internal/process"
)

type options struct {
	runs, faults, atOnce int
	// hold is the longest that a fault lasts.
	hold        time.Duration
	embedded    bool
	only        string
	seed        uint64
	braid, nats string
}

func main() {
	log.SetFlags(0)
	playRole()
	var o options
	flag.IntVar(&o.runs, "runs", 50_000, "how many runs to start; each also starts a child")
	flag.IntVar(&o.faults, "faults", 100, "how many faults to cause")
	flag.IntVar(&o.atOnce, "at-once", 1, "how many faults overlap")
	flag.DurationVar(&o.hold, "hold", 8*time.Second, "the longest that a fault lasts")
	flag.BoolVar(&o.embedded, "embedded", false,
		"break one server with its own log and store, in place of three with NATS and Redis")
	flag.StringVar(&o.only, "only", "", "a regular expression that picks faults, such as 'kill -9 scheduler'")
	flag.Uint64Var(&o.seed, "seed", rand.Uint64N(1e6), "picks the faults and their lengths")
	flag.StringVar(&o.braid, "braid", "", "the braid binary (default: build one)")
	flag.StringVar(&o.nats, "nats-server", "", "the absolute path of a NATS server to use in place of the one that is linked in")
	keep := flag.Bool("keep", false, "keep the logs and data even if all is well")
	flag.Parse()
	dir, err := os.MkdirTemp("", "braid-chaos-")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, o, dir, os.Stdout); err != nil {
		log.Fatalf("%v\nThe logs and data are in %s", err, dir)
	}
	if *keep {
		log.Print("The logs and data are in ", dir)
	} else {
		_ = os.RemoveAll(dir)
	}
}

func run(ctx context.Context, o options, dir string, out io.Writer) (err error) {
	if o.runs < 1 || o.faults < 1 || o.atOnce < 1 || o.hold <= 0 {
		return errors.New("the runs, the faults, how many overlap and their length must be above zero")
	}
	if o.braid, err = process.Braid(ctx, o.braid, dir); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s := &site{options: o, dir: dir, died: fail}
	defer s.close()
	if err := s.open(ctx); err != nil {
		return err
	}
	rounds, err := plan(o, s.members)
	if err != nil {
		return err
	}
	l, err := newLoad(ctx, s.client, fail)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%d runs through %d faults, seed %d\n", o.runs, o.faults, o.seed)
	times := recoveries{}
	for i, r := range rounds {
		l.spread(ctx, o.runs*(i+1)/len(rounds), leadIn+r.hold)
		took, err := r.play(ctx, l)
		if err != nil {
			return fmt.Errorf("%v: %w", r, err)
		}
		times.add(r, took)
		fmt.Fprintf(out, "%s %d/%d %v: recovered in %v\n",
			time.Now().Format(time.TimeOnly), i+1, len(rounds), r, took.Round(time.Millisecond))
	}
	times.print(out)
	return judge(ctx, l, dir, out)
}
