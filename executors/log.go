package executors

import (
	"context"
	"strings"

	"go.uber.org/zap"
)

// LogFields names, in a handler's own zap line, the flow, run, node, attempt and trace of its task.
// Outside a task it adds nothing.
func LogFields(ctx context.Context) zap.Field {
	task := Current(ctx)
	if task == nil {
		return zap.Skip()
	}
	return zap.Inline(zap.DictObject(
		zap.String("flow", task.Flow),
		zap.String("run", task.Run),
		zap.String("node", task.Node),
		zap.Int("attempt", task.Attempt),
		zap.String("trace_id", strings.Split(Traceparent(ctx), "-")[1]),
	))
}
