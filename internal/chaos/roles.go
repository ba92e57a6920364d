//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log"
	mathrand "math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/runtime/link"
)

// The workers and the NATS nodes are this same program, with roleVariable set.
const roleVariable = "BRAID_CHAOS_ROLE"

// lease is shorter than the default, so that a worker's pause outlasts it.
const lease = 4 * time.Second

// playRole returns only in the process that has no role.
func playRole() {
	play := map[string]func(context.Context, string) error{"nats": serveNATS, "worker": work}[os.Getenv(roleVariable)]
	if play == nil {
		return
	}
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	if err := play(ctx, os.Args[1]); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

func serveNATS(ctx context.Context, file string) error {
	options, err := server.ProcessConfigFile(file)
	if err != nil {
		return err
	}
	options.NoSigs = true
	node, err := server.NewServer(options)
	if err != nil {
		return err
	}
	node.ConfigureLogger()
	node.Start()
	<-ctx.Done()
	node.Shutdown()
	node.WaitForShutdown()
	return nil
}

func work(ctx context.Context, servers string) error {
	journal, err := os.OpenFile(journalFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	logger, err := zap.NewProduction(zap.IncreaseLevel(zap.WarnLevel))
	if err != nil {
		return err
	}
	l, err := link.Dial(servers, "", nats.RetryOnFailedConnect(true))
	if err != nil {
		return err
	}
	defer l.Close()
	worker := executors.New(l, executors.Config{Lease: lease, Logger: logger})
	worker.Handle("chaos", executors.Func(func(_ context.Context, task *executors.Task) (any, error) {
		c := call{Key: task.Key, Run: task.Run, Attempt: task.Attempt}
		if err := errors.Join(json.Unmarshal(task.With, &c), checkCargo(task.With)); err != nil {
			return nil, executors.Permanent(err)
		}
		// One write is one whole line, and outlives a kill.
		note := json.NewEncoder(journal).Encode
		if err := note(c); err != nil {
			return nil, err
		}
		time.Sleep(mathrand.N(100 * time.Millisecond))
		if c.Step == "flaky" && c.Attempt == 1 {
			return nil, errors.New("the first attempt fails")
		}
		c.Result = rand.Text()[:8]
		return c.Result, note(c)
	}), 0)
	return worker.Run(ctx)
}
