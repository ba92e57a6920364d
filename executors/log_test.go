package executors_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

func TestLogsCarryTheRunAndNode(t *testing.T) {
	b := startEngine(t)
	core, logs := observer.New(zap.InfoLevel)
	logger := zap.New(core)
	startWorker(t, b, executors.Config{Logger: logger}, 1, func(ctx context.Context, task *executors.Task) (any, error) {
		switch task.Attempt {
		case 1:
			panic("out of range")
		case 2:
			return nil, errors.New("declined")
		}
		logger.Info("charged", executors.LogFields(ctx))
		return nil, nil
	})
	flow := b.MustDeploy(oneNode("logged", "retry: {delay: 1ms}"))
	started, err := b.Start(client.WithTrace(t.Context(), published), client.Start{Flow: flow})
	require.NoError(t, err)
	b.MustEnd(started.Run, wire.Completed)

	var messages []string
	for _, line := range logs.All() {
		messages = append(messages, line.Message)
		require.Subset(t, line.ContextMap(), map[string]any{"run": started.Run, "node": "work"}, line.Message)
	}
	require.Equal(t, []string{"an executor panicked", "an attempt failed", "an attempt failed", "charged"}, messages)
	require.Subset(t, logs.All()[3].ContextMap(), map[string]any{"flow": flow, "attempt": int64(3), "trace_id": publishersTrace})

	logger.Info("outside a task", executors.LogFields(t.Context()))
	require.Empty(t, logs.All()[4].ContextMap())
}
