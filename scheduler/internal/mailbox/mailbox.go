// Package mailbox carries messages between runs. Those from one partition to another are numbered,
// and applied once and in order, so that a cancel cannot overtake its start.
package mailbox

import (
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/outbox"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

//go:generate go tool msgp -io=false -tests=false -unexported
//msgp:ignore Mailbox

// counters has the number of messages to and from each partition.
type counters struct {
	Sent     []uint64 `msg:"sent"`
	Received []uint64 `msg:"received"`
}

// A Mailbox is that of one partition.
type Mailbox struct {
	partition int
	turn      *turn.Turn
	outbox    *outbox.Outbox
	counters  state.Pinned[counters, *counters]
	// unsent are those of the entry in hand.
	unsent [protocol.Partitions][]wire.JSON
}

// New returns the mailbox in a state.
func New(partition int, s *state.State, current *turn.Turn, out *outbox.Outbox) *Mailbox {
	m := &Mailbox{partition: partition, turn: current, outbox: out, counters: state.Pin[counters](s, "mailbox")}
	if counts := m.counters.Get(); counts.Sent == nil {
		counts.Sent = make([]uint64, protocol.Partitions)
		counts.Received = make([]uint64, protocol.Partitions)
	}
	return m
}

// Send addresses a message to a run.
func (m *Mailbox) Send(run string, message *protocol.Message) {
	to, _ := protocol.RunPartition(run)
	m.unsent[to] = append(m.unsent[to], protocol.MustMarshal(message))
}

// EndTurn puts an entry's messages into the outbox, in entries small enough for one turn of their receiver.
func (m *Mailbox) EndTurn() {
	for to, messages := range m.unsent {
		for len(messages) > 0 {
			count := m.fitting(messages)
			m.post(to, messages[:count])
			messages = messages[count:]
		}
		m.unsent[to] = nil
	}
}

func (m *Mailbox) fitting(messages []wire.JSON) int {
	size := 0
	for i, message := range messages {
		size += len(message)
		if m.turn.MailBytes > 0 && size >= m.turn.MailBytes {
			return i + 1
		}
	}
	return len(messages)
}

func (m *Mailbox) post(to int, messages []wire.JSON) {
	sent := m.counters.Edit().Sent
	mail := &protocol.Mail{From: m.partition, First: sent[to] + 1, Messages: messages}
	if m.turn.MailBytes > 0 {
		mail.Cause = m.turn.Seq
	}
	m.outbox.Add(outbox.Effect{Kind: outbox.Mail, Partition: to, Data: protocol.MustMarshal(&protocol.Entry{Mail: mail})})
	sent[to] += uint64(len(messages))
}

// Receive returns the messages that are new. A sender repeats all from the first that it has no acknowledgement for.
func (m *Mailbox) Receive(mail *protocol.Mail) (messages []*protocol.Message) {
	received := &m.counters.Edit().Received[mail.From]
	if mail.Renumber || mail.Skip && *received < mail.First {
		*received = mail.First - 1
	}
	for i, data := range mail.Messages {
		if mail.First+uint64(i) != *received+1 {
			continue
		}
		*received++
		message := &protocol.Message{}
		if protocol.Unmarshal(data, message) == nil {
			messages = append(messages, message)
		}
	}
	return messages
}

// Counts returns how many messages have been sent to, and received from, each partition.
func (m *Mailbox) Counts() (sent, received []uint64) {
	counts := m.counters.Get()
	return counts.Sent, counts.Received
}
