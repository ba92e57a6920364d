package mq

import (
	"context"
	"io"

	"github.com/braidflow/braid/executors/internal/call"
	"github.com/braidflow/braid/executors/internal/room"
)

// defaultMaxBody is for a broker that does not tell its limit. It is RabbitMQ's default.
const defaultMaxBody = 16 << 20

// A Limited target knows its broker's limit on a message's body. Any other is sent files of up to 16 MiB.
type Limited interface {
	Target
	MaxBody() (bytes int64, err error)
}

func maxBody(target Target) (int64, error) {
	if limited, ok := target.(Limited); ok {
		return limited.MaxBody()
	}
	return defaultMaxBody, nil
}

// load reads a body with files into memory, since a broker takes a message in one piece.
func load(ctx context.Context, body call.Body, target Target) ([]byte, error) {
	limit, err := maxBody(target)
	if err != nil {
		return nil, err
	}
	size := body.Size()
	if size > limit {
		return nil, call.Invalid("the body is %d bytes, and the broker takes %d; "+
			"to send a file's value and not its bytes, put it in an object", size, limit)
	}
	if err := room.Transfer(ctx, size); err != nil {
		return nil, err
	}
	// The size of a file that opens is true.
	if err := body.Check(ctx); err != nil {
		return nil, err
	}
	reader := body.Open(ctx)
	defer reader.Close()
	data := make([]byte, size)
	_, err = io.ReadFull(reader, data)
	return data, err
}
