// Package link connects to a Braid installation. A client and a worker may share one link.
package link

import (
	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/transport"
)

// A Link is a connection to one installation. It is safe for concurrent use.
// Its fields Conn and JetStream are the NATS connection, for a program's own subjects and streams.
type Link transport.Link

// Dial connects to NATS, and reconnects for as long as it takes. The empty namespace is the default one.
func Dial(servers, namespace string, options ...nats.Option) (*Link, error) {
	l, err := transport.Dial(servers, namespace, options...)
	return (*Link)(l), err
}

// Close sends what is buffered and disconnects.
func (l *Link) Close() { l.Conn.Close() }
