package api

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/braidflow/braid/runtime/wire"
)

const (
	// A body is small up to smallBody. maxSmallBytes limits the small bodies of all the calls in progress together,
	// and maxLargeBytes the others, which wait their turn.
	smallBody     = 1 << 20
	maxSmallBytes = 256 << 20
	maxLargeBytes = 2 * wire.DefaultMaxValue
)

// readBody makes a body that turns out to be large wait for room, so that those never hold up the small ones.
func (s *Server) readBody(c *call, control *http.ResponseController, limit int64) ([]byte, error) {
	body := http.MaxBytesReader(c.writer, c.request.Body, limit)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // not every writer has deadlines
	start, err := io.ReadAll(metered{io.LimitReader(body, smallBody), s, c})
	if err != nil || len(start) < smallBody {
		return start, err
	}
	size := c.request.ContentLength
	if size < 0 {
		size = limit
	}
	if err := s.reserveLarge(c, size); err != nil {
		return nil, err
	}
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	whole := bytes.NewBuffer(slices.Grow(start, max(int(c.request.ContentLength)-len(start), 0)+bytes.MinRead))
	_, err = whole.ReadFrom(body)
	return whole.Bytes(), err
}

// reserveLarge waits for a call's share of maxLargeBytes.
func (s *Server) reserveLarge(c *call, size int64) error {
	if size == 0 {
		return nil // it would queue behind the others
	}
	waiting, cancel := context.WithTimeout(c, bodyTimeout)
	defer cancel()
	if s.largeBytes.Acquire(waiting, size) != nil {
		return tooManyBodies()
	}
	c.largeBytes = size
	return nil
}

// releaseBody gives a call's room to others, once its body has been passed on.
func (s *Server) releaseBody(c *call) {
	s.smallBytes.Release(c.smallBytes)
	s.largeBytes.Release(c.largeBytes)
	c.smallBytes, c.largeBytes = 0, 0
}

func tooManyBodies() error {
	return refuse(http.StatusServiceUnavailable, "this server holds too many large requests; try again later")
}

// metered counts bytes as they arrive, so that a length that is only announced takes no room from others.
type metered struct {
	body   io.Reader
	server *Server
	call   *call
}

func (m metered) Read(buffer []byte) (int, error) {
	n, err := m.body.Read(buffer)
	if !m.server.smallBytes.TryAcquire(int64(n)) {
		return 0, tooManyBodies()
	}
	m.call.smallBytes += int64(n)
	return n, err
}
