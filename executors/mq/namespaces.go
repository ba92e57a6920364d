package mq

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/braidflow/braid/executors/internal/call"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/link"
)

// roles are the second words of the subjects on which a message could change an installation.
var roles = []string{"events", "log", "archive", "runs", "blobs", "files", "callbacks"}

// destination keeps a node within its installation. "braid.events.NAME" is an event of the node's own namespace,
// whatever that is called, so one flow file works in all of them.
func (e *Executor) destination(ctx context.Context, target Target, ref string) (string, error) {
	own := e.link.Namespace
	event, isEvent := strings.CutPrefix(ref, protocol.DefaultNamespace.Event(""))
	switch server := target.(type) {
	case natsServer:
		if isEvent {
			return own.Event(event), nil
		}
		return ref, e.refuseNeighbours(ctx, ref)
	case *namedServer:
		if !isEvent || own == protocol.DefaultNamespace {
			return ref, nil
		}
		// The connection may be Braid's own server under another name.
		connected, err := server.connect()
		if err != nil {
			return "", err
		}
		if e.namespaces.has(ctx, connected.link, own) {
			return own.Event(event), nil
		}
	}
	return ref, nil
}

func (e *Executor) refuseNeighbours(ctx context.Context, subject string) error {
	words := strings.SplitN(subject, ".", 3)
	other, err := protocol.ParseNamespace(words[0])
	mayBeBraids := err == nil && len(words) > 1 && slices.Contains(roles, words[1])
	// checkSubject has the rule for these two.
	known := other == e.link.Namespace || other == protocol.DefaultNamespace
	if mayBeBraids && !known && e.namespaces.has(ctx, e.link, other) {
		return call.Invalid("the subject belongs to the namespace %s; to reach another installation, name a connection", other)
	}
	return nil
}

// A directory knows which namespaces a server has. It remembers for a while, since "orders.events.new"
// is as likely to be a user's subject, with many messages.
type directory struct {
	mutex   sync.Mutex
	found   map[listing]bool
	expires time.Time
}

type listing struct {
	server    *link.Link
	namespace protocol.Namespace
}

// has is false also if the server does not say, as when it has no JetStream or forbids the question.
func (d *directory) has(ctx context.Context, server *link.Link, namespace protocol.Namespace) bool {
	const memory, patience = 10 * time.Second, 2 * time.Second
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if time.Now().After(d.expires) {
		d.found = map[listing]bool{}
		d.expires = time.Now().Add(memory)
	}
	key := listing{server, namespace}
	if found, asked := d.found[key]; asked {
		return found
	}
	// The answer serves other tasks too, so it must not depend on this one's end.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	stream, _ := server.JetStream.StreamNameBySubject(ctx, namespace.Log(0))
	d.found[key] = stream == namespace.LogStream(0)
	return d.found[key]
}
