//go:build linux

package main

import (
	"context"
	"io"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"github.com/redis/go-redis/v9"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/process"
	"github.com/braidflow/braid/runtime/client"
)

// A rig is one braid serve with its embedded NATS server, and a Redis unless the store is embedded too.
type rig struct {
	options
	out            io.Writer
	server, store  process.Process
	web, broker    string
	redis          *redis.Client
	*client.Client // set by serve
}

func (r *rig) prepare(ctx context.Context, dir string, died func(error)) (err error) {
	var ports [3]int
	for i := range ports {
		if ports[i], err = process.ReservePort(); err != nil {
			return err
		}
	}
	r.web = process.Loopback(ports[0])
	r.broker = process.Loopback(ports[1])
	args := []string{r.braid, "serve", "--data", "data", "--listen", r.web, "--nats-listen", r.broker}
	r.server = process.Process{Name: "braid", Dir: dir, Died: died, Args: args}
	if r.embedded {
		return nil
	}
	r.server.Args = append(r.server.Args, "--redis", "redis://"+process.Loopback(ports[2]))
	r.store = process.Process{Name: "redis", Dir: dir, Died: died, Args: []string{
		process.RedisServer(), "--bind", "127.0.0.1", "--port", strconv.Itoa(ports[2]), "--appendonly", "yes", "--save", "",
	}}
	if err := r.store.Start(); err != nil {
		return err
	}
	r.redis = redis.NewClient(&redis.Options{Addr: process.Loopback(ports[2])})
	return process.Retry(ctx, "reach Redis", func(ctx context.Context) error { return r.redis.Ping(ctx).Err() })
}

func (r *rig) close() {
	if r.Client != nil {
		r.Close()
	}
	r.server.End(syscall.SIGKILL)
	r.store.End(syscall.SIGKILL)
	if r.redis != nil {
		_ = r.redis.Close()
	}
}

// start returns how long the server took to be ready.
func (r *rig) start(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	if err := r.server.Start(); err != nil {
		return 0, err
	}
	err := process.Retry(ctx, "reach Braid", process.Answers("http://"+r.web+"/readyz"))
	return time.Since(began).Round(time.Millisecond), err
}

// serve starts the server, deploys a flow, and runs a worker for the type "quick" until ctx ends.
func (r *rig) serve(ctx context.Context, flow string) (err error) {
	if _, err := r.start(ctx); err != nil {
		return err
	}
	if r.Client, err = client.Connect(r.broker); err != nil {
		return err
	}
	worker := executors.New(r.Link(), executors.Config{})
	echo := func(_ context.Context, task *executors.Task) (any, error) { return task.With, nil }
	worker.Handle("quick", executors.Func(echo), 0)
	go func() { _ = worker.Run(ctx) }() // without it, no measure ends
	_, err = r.Deploy(ctx, []byte(flow))
	return err
}

// A usage is what has been used so far. Memory is in bytes.
type usage struct {
	resident, peak int
	processor      time.Duration
	// held is what Redis and each kind of stream hold.
	held map[string]int
}

func (r *rig) usage(ctx context.Context) (u usage, err error) {
	server, err := procfs.NewProc(r.server.ID())
	if err != nil {
		return u, err
	}
	status, err := server.NewStatus()
	if err != nil {
		return u, err
	}
	stat, err := server.Stat()
	if err != nil {
		return u, err
	}
	u = usage{
		held:      map[string]int{},
		resident:  int(status.VmRSS),
		peak:      int(status.VmHWM),
		processor: time.Duration(stat.CPUTime() * float64(time.Second)),
	}
	if r.Client != nil {
		for stream := range r.Link().JetStream.ListStreams(ctx).Info() {
			u.held[strings.Split(stream.Config.Name, "_")[1]] += int(stream.State.Bytes)
		}
	}
	if r.redis != nil {
		u.held["Redis"], err = strconv.Atoi(r.redis.InfoMap(ctx, "memory").Item("Memory", "used_memory"))
	}
	return u, err
}
