package executors

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/braidflow/braid/runtime/link"
)

// Serve is the whole of a worker process: it connects to NATS, and runs executors by type until SIGTERM or
// an interrupt. Then it drains; a second signal ends the process at once. It logs to standard error,
// and takes the namespace from BRAID_NAMESPACE. For any other setting, use New.
func Serve(natsURL string, byType map[string]Executor, options ...nats.Option) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	logger, err := zap.NewProduction()
	if err != nil {
		return err
	}
	l, err := link.Dial(natsURL, os.Getenv("BRAID_NAMESPACE"), options...)
	if err != nil {
		return err
	}
	defer l.Close()
	worker := New(l, Config{Logger: logger})
	for taskType, executor := range byType {
		worker.Handle(taskType, executor, 0)
	}
	logger.Info("the worker is running", zap.String("worker", worker.id))
	defer context.AfterFunc(ctx, func() {
		stop()
		logger.Info("the worker is draining", zap.String("worker", worker.id))
	})()
	return worker.Run(ctx)
}
