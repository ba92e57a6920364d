// Package transport carries Braid's messages over one NATS connection. Clients, workers and schedulers all speak
// through it. Users hold the same connection as a link.Link, which converts to a Link.
package transport

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// A Link is a connection to one installation. It is safe for concurrent use.
type Link struct {
	Conn      *nats.Conn
	JetStream jetstream.JetStream
	Namespace protocol.Namespace

	inbox     string
	mutex     sync.Mutex
	listeners map[string]*listener
	serial    uint64
	troubles  [protocol.Partitions]atomic.Pointer[trouble]
}

// Dial connects to NATS, and reconnects for as long as it takes. The empty namespace is the default one.
func Dial(servers, namespace string, options ...nats.Option) (*Link, error) {
	name, err := protocol.ParseNamespace(namespace)
	if err != nil {
		return nil, err
	}
	hosts, err := hostsOf(servers)
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(servers, append([]nats.Option{
		nats.Name("braid"), nats.MaxReconnects(-1), nats.ReconnectWait(200 * time.Millisecond), nats.IgnoreAuthErrorAbort(),
		// A server that has frozen closes no socket, so only missed pings reveal it.
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(3),
		// The library would print these faults; here they show as a missing answer, which is asked for again.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), nats.FlusherTimeout(5 * time.Second),
	}, options...)...)
	if err != nil {
		return nil, wire.Errorf(wire.Unavailable, "cannot reach NATS at %s: %v", hosts, err)
	}
	l := &Link{Conn: conn, Namespace: name, inbox: nats.NewInbox() + ".", listeners: map[string]*listener{}}
	if l.JetStream, err = jetstream.New(conn); err == nil {
		err = l.subscribe()
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("cannot use NATS at %s: %w", hosts, err)
	}
	return l, nil
}

// hostsOf names the servers without their credentials. It refuses a list in which a part of a
// password could be taken for a host, since errors would then quote it.
func hostsOf(servers string) (string, error) {
	hosts := strings.Split(servers, ",")
	for i, server := range hosts {
		server = strings.TrimSpace(server)
		bare := !strings.Contains(server, "://")
		if bare {
			server = "nats://" + server
		}
		parsed, err := url.Parse(server)
		if err != nil || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") || bare && i > 0 && parsed.User != nil {
			const cause = "the NATS URL cannot be read; write nats://USER:PASSWORD@HOST:PORT, and percent-encode the password"
			return "", wire.Errorf(wire.Invalid, cause)
		}
		hosts[i] = parsed.Host
	}
	return strings.Join(hosts, ", "), nil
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
	if _, err := l.Conn.Subscribe(l.Namespace.Trouble(), l.hearTrouble); err != nil {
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

// Announce tells the schedulers of a member, and everyone of its trouble.
func (l *Link) Announce(member *wire.Member) error {
	data, err := protocol.Marshal(member)
	if err != nil {
		return err
	}
	if len(member.Trouble) > 0 {
		_ = l.Conn.Publish(l.Namespace.Trouble(), data) // the next publish fails too
	}
	return l.Conn.Publish(l.Namespace.Presence(), data)
}
