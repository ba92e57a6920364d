// Package protocol defines what Braid's processes say to each other over NATS: the
// subjects, the entries of the log, and the replies.
package protocol

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Namespace prefixes one installation's subjects, streams and keys.
type Namespace string

// DefaultNamespace is used where none is given.
const DefaultNamespace Namespace = "braid"

var namespacePattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_-]{0,63}$`)

// ParseNamespace checks a name. The empty name is the default namespace.
func ParseNamespace(name string) (Namespace, error) {
	if name == "" {
		return DefaultNamespace, nil
	}
	if !namespacePattern.MatchString(name) {
		return "", fmt.Errorf("namespace %q must be 1 to 64 ASCII letters, digits, _ or -", name)
	}
	return Namespace(name), nil
}

// Log is the subject of a partition's log.
func (n Namespace) Log(partition int) string { return string(n) + ".log." + strconv.Itoa(partition) }

// Query is the subject on which a partition's owner answers reads.
func (n Namespace) Query(partition int) string {
	return string(n) + ".query." + strconv.Itoa(partition)
}

// Compile is the subject on which any scheduler's process turns a flow file into plans.
func (n Namespace) Compile() string { return string(n) + ".compile" }

// Archive is the subject of a partition's finished runs.
func (n Namespace) Archive(partition int) string {
	return string(n) + ".archive." + strconv.Itoa(partition)
}

// Event is the subject of an event, or of a pattern of them.
func (n Namespace) Event(name string) string { return string(n) + ".events." + name }

// LargeEvent is the subject whose Parts are those of any event that is too large for one message.
func (n Namespace) LargeEvent() string { return n.Event("$large") }

// Blob is the subject of an object of the blob store, or of a pattern of them.
func (n Namespace) Blob(name string) string { return string(n) + ".blobs." + name }

// Tasks is the subject on which ready tasks are announced. An empty ref matches all of a type's.
func (n Namespace) Tasks(taskType, ref string) string {
	if ref == "" {
		return string(n) + ".tasks." + Escape(taskType) + ".*"
	}
	return string(n) + ".tasks." + Escape(taskType) + "." + Escape(ref)
}

// Lifecycle is the subject of one kind of lifecycle event of a flow.
func (n Namespace) Lifecycle(flow, event string) string {
	return string(n) + ".runs." + Escape(flow) + "." + event
}

// Worker is the subject on which a worker hears of revoked leases.
func (n Namespace) Worker(id string) string { return string(n) + ".workers." + Escape(id) }

// Presence is the subject on which schedulers and workers say that they are alive.
func (n Namespace) Presence() string { return string(n) + ".presence" }

// Trouble is the subject on which a scheduler that refuses new work repeats its Member.
func (n Namespace) Trouble() string { return string(n) + ".trouble" }

// Parts is the subject of the earlier pieces of a large message that is stored on another subject.
func Parts(subject string) string { return subject + ".part" }

// LogStream names the stream of a partition's log.
func (n Namespace) LogStream(partition int) string { return n.stream("log_" + strconv.Itoa(partition)) }

// ArchiveStream names the stream of finished runs.
func (n Namespace) ArchiveStream() string { return n.stream("archive") }

// EventStream names the stream of incoming events.
func (n Namespace) EventStream() string { return n.stream("events") }

// LifecycleStream names the stream of lifecycle events.
func (n Namespace) LifecycleStream() string { return n.stream("runs") }

// BlobStream names the stream of files and large values, where JetStream holds them.
func (n Namespace) BlobStream() string { return n.stream("blobs") }

func (n Namespace) stream(role string) string { return string(n) + "_" + role }

// Escape percent-encodes the bytes that cannot stand in one word of a subject.
func Escape(text string) string {
	if !strings.ContainsFunc(text, mustEscape) {
		return text
	}
	var word strings.Builder
	for _, r := range text {
		if mustEscape(r) {
			fmt.Fprintf(&word, "%%%02X", r)
		} else {
			word.WriteRune(r)
		}
	}
	return word.String()
}

func mustEscape(r rune) bool {
	return r <= ' ' || r == 0x7f || r == '.' || r == '*' || r == '>' || r == '%'
}

// Headers of Braid's messages.
const (
	// HeaderPart is "i/n" on each piece of a message that is too large for the broker; a reply adds " ID".
	HeaderPart = "Braid-Part"
	// HeaderParts lists the stream sequences of the earlier pieces of a stored message.
	HeaderParts = "Braid-Parts"
	// HeaderWait is on a service's word that it has a request, and on a request whose sender wants that word.
	HeaderWait = "Braid-Wait"
	// HeaderBacklog is "partition/priority" on an announcement of tasks.
	HeaderBacklog = "Braid-Backlog"
	// HeaderChain, on a message that a run has caused, stands for the runs and events that led to it.
	HeaderChain = "Braid-Chain"
)

// FormatBacklog writes HeaderBacklog.
func FormatBacklog(partition int, priority Priority) string {
	return strconv.Itoa(partition) + "/" + strconv.Itoa(int(priority))
}

// ParseBacklog reads HeaderBacklog.
func ParseBacklog(header string) (partition int, priority Priority, ok bool) {
	if len(header) != len("0/0") {
		return 0, 0, false
	}
	partition = int(header[0] - '0')
	priority = Priority(header[2] - '0')
	return partition, priority, partition < Partitions && priority <= Low
}
