// Package compile turns flow files into plans for clients, so that they need not link the compilers.
// It runs in every scheduler's process, apart from the partitions.
package compile

import (
	"errors"
	"runtime"

	"go.uber.org/zap"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/wire"
)

// A Compiler reads a flow file. The error of a file with faults is a definitions.Faults.
type Compiler func(source []byte) ([]*plan.Flow, error)

// Serve answers requests to compile until stop is called.
func Serve(l *transport.Link, compiler Compiler, logger *zap.Logger) (stop func(), err error) {
	return l.Serve(transport.Service{
		Subject: l.Namespace.Compile(),
		// The other cores are left to the partitions.
		Slots:    max(1, runtime.GOMAXPROCS(0)/2),
		MaxBytes: protocol.MaxCompileRequest,
		Answer:   func(source []byte) any { return answer(compiler, source, logger) },
	})
}

func answer(compiler Compiler, source []byte, logger *zap.Logger) (compiled protocol.Compiled) {
	defer func() {
		if cause := recover(); cause != nil {
			logger.Error("a compiler failed", zap.Any("cause", cause), zap.Stack("stack"))
			compiled = failure(cause)
		}
	}()
	flows, err := compiler(source)
	if faults, ok := errors.AsType[definitions.Faults](err); ok {
		return protocol.Compiled{Faults: faults}
	}
	if err != nil {
		return failure(err)
	}
	for _, flow := range flows {
		encoded, err := flow.Encode()
		if err != nil {
			return failure(err)
		}
		compiled.Flows = append(compiled.Flows, protocol.CompiledFlow{Flow: flow.ID, Plan: encoded, Streams: flow.Streams()})
	}
	return compiled
}

func failure(cause any) protocol.Compiled {
	return protocol.Compiled{Error: wire.Errorf(wire.Internal, "Braid failed to compile the file: %v", cause)}
}
