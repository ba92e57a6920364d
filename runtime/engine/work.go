package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/executors/httpcall"
	"github.com/braidflow/braid/executors/mq"
	"github.com/braidflow/braid/executors/mq/kafka"
	"github.com/braidflow/braid/executors/mq/rabbitmq"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/runtime/sources"
)

func (e *Engine) work(context.Context) error {
	c := &e.config
	byType := map[string]executors.Executor{}
	if !c.NoBuiltins {
		if err := e.startBuiltins(byType); err != nil {
			return err
		}
	}
	if maps.Copy(byType, c.Executors); len(byType) == 0 {
		return nil
	}
	worker := executors.New(e.Link(), c.Worker)
	for _, taskType := range slices.Sorted(maps.Keys(byType)) {
		worker.Handle(taskType, byType[taskType], c.Slots)
	}
	e.background(worker.Run)
	return nil
}

func (e *Engine) startBuiltins(byType map[string]executors.Executor) error {
	c := &e.config
	file, err := connections.Load(c.Connections)
	if err != nil {
		return err
	}
	events, err := sources.New(e.Link(), file, c.Logger)
	if err != nil {
		return err
	}
	events.Failed = c.SourceFailed
	// One that fits a message of NATS is stored even if it is over the limit, and so shows when it is refused.
	events.MaxBytes = max(c.MaxValue, 1<<20)
	targets, err := e.openTargets(file.Connections)
	if err != nil {
		return err
	}
	calls := httpcall.New(httpcall.Config{Connections: file.Connections, PublicURL: c.PublicURL, MaxResponse: c.MaxValue})
	messages := mq.New(e.Link(), mq.Config{Targets: targets, PublicURL: c.PublicURL})
	byType[httpcall.Type] = calls
	byType[mq.Type] = messages
	e.onClose(calls.Close)
	stop, err := mq.ListenForCallbacks(e.Link())
	if err != nil {
		return err
	}
	e.onClose(stop)
	if !c.NoSources && !c.Throwaway {
		e.background(events.Run)
	}
	return nil
}

func (e *Engine) openTargets(named connections.Named) (_ map[string]mq.Target, err error) {
	targets := map[string]mq.Target{}
	for name, connection := range named {
		switch connection.Type {
		case connections.NATS:
			targets[name] = mq.NATS(connection, e.Link().Namespace)
		case connections.RabbitMQ:
			targets[name] = rabbitmq.New(connection)
		case connections.Kafka:
			if targets[name], err = kafka.New(connection); err != nil {
				return nil, fmt.Errorf("connection %q: %s", name, secrets.Redact(err.Error()))
			}
		default:
			continue
		}
		e.onClose(targets[name].Close)
	}
	return targets, nil
}
