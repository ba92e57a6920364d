// Package link carries Braid's messages over one NATS connection. Clients, workers and schedulers all speak through it.
package link

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/runtime/wire"
)

// A Link is a connection to one installation. It is safe for concurrent use.
type Link struct {
	Conn      *nats.Conn
	JetStream jetstream.JetStream
	Namespace wire.Namespace

	inbox     string
	mutex     sync.Mutex
	listeners map[string]*listener
	serial    uint64
}

// Dial connects to NATS, and reconnects for as long as it takes. The empty namespace is the default one.
func Dial(servers, namespace string, options ...nats.Option) (*Link, error) {
	name, err := wire.ParseNamespace(namespace)
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(servers, append([]nats.Option{
		nats.Name("braid"), nats.MaxReconnects(-1), nats.ReconnectWait(200 * time.Millisecond), nats.IgnoreAuthErrorAbort(),
		// A server that has frozen closes no socket, so only missed pings reveal it.
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(3),
	}, options...)...)
	if err != nil {
		return nil, wire.Errorf(wire.Unavailable, "cannot reach NATS at %s: %v", withoutCredentials(servers), err)
	}
	l := &Link{Conn: conn, Namespace: name, inbox: nats.NewInbox() + ".", listeners: map[string]*listener{}}
	if l.JetStream, err = jetstream.New(conn); err == nil {
		err = l.subscribe()
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("cannot use NATS at %s: %w", withoutCredentials(servers), err)
	}
	return l, nil
}

func withoutCredentials(servers string) string {
	hosts := strings.Split(servers, ",")
	for i, server := range hosts {
		if parsed, err := url.Parse(strings.TrimSpace(server)); err == nil && parsed.Host != "" {
			server = parsed.Host
		}
		hosts[i] = server[strings.LastIndexByte(server, '@')+1:]
	}
	return strings.Join(hosts, ", ")
}

// Close sends what is buffered and disconnects.
func (l *Link) Close() { l.Conn.Close() }

func (l *Link) subscribe() error {
	subscription, err := l.Conn.Subscribe(l.inbox+"*", func(msg *nats.Msg) {
		l.mutex.Lock()
		found := l.listeners[msg.Subject]
		l.mutex.Unlock()
		if found != nil {
			found.receive(msg)
		}
	})
	if err != nil {
		return err
	}
	return subscription.SetPendingLimits(-1, -1)
}

// Listen returns a new inbox. Its messages go to handle, whole and one at a time; handle must not block.
func (l *Link) Listen(handle func(*nats.Msg)) (inbox string, stop func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.serial++
	inbox = l.inbox + strconv.FormatUint(l.serial, 36)
	l.listeners[inbox] = &listener{handle: handle}
	return inbox, func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		delete(l.listeners, inbox)
	}
}

// Announce tells the schedulers of a member.
func (l *Link) Announce(member *wire.Member) error {
	data, err := wire.Marshal(member)
	if err != nil {
		return err
	}
	return l.Conn.Publish(l.Namespace.Presence(), data)
}
