package filestore

import (
	"context"
	"errors"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/wire"
)

// slots is how many requests a process works on at once. Each holds a chunk or two.
const slots = 16

var errUnknown = wire.Errorf(wire.Invalid, "the request names no file, or asks for nothing that this release does")

// Serve answers the requests of package files until stop is called.
func (s Store) Serve(l *transport.Link) (stop func(), err error) {
	return l.Serve(transport.Service{
		Subject:  l.Namespace.Files(),
		Slots:    slots,
		MaxBytes: protocol.MaxFileRequest,
		Answer: func(data []byte) any {
			request := &protocol.FileRequest{}
			if protocol.Unmarshal(data, request) != nil {
				return &protocol.FileAnswer{Error: errUnknown}
			}
			ctx, cancel := context.WithTimeout(context.Background(), transport.Patience)
			defer cancel()
			return s.Answer(ctx, request)
		},
	})
}

// Answer does what one request asks.
func (s Store) Answer(ctx context.Context, request *protocol.FileRequest) *protocol.FileAnswer {
	answer := &protocol.FileAnswer{}
	var err error
	switch {
	case request.Put != nil && protocol.IsFileID(request.Put.File):
		err = s.put(ctx, *request.Put, request.Data)
	case request.Get != nil && protocol.IsFileID(request.Get.File):
		answer.Data, err = s.get(ctx, *request.Get)
	case request.Finish != nil && protocol.IsFileID(request.Finish.ID):
		err = s.finish(ctx, request.Finish)
	case protocol.IsFileID(request.Stat):
		answer.File, err = s.stat(ctx, request.Stat)
	case protocol.IsFileID(request.Discard):
		err = s.discard(ctx, request.Discard)
	default:
		err = errUnknown
	}
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return &protocol.FileAnswer{Error: refusal}
	}
	if err != nil {
		return &protocol.FileAnswer{Error: wire.Errorf(wire.Unavailable, "%v", err), Again: !errors.Is(err, blob.ErrFull)}
	}
	return answer
}
