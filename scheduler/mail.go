package scheduler

import (
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/start"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// receive applies the messages between parents and children.
func (c *Core) receive(mail *protocol.Mail) {
	for _, message := range c.mailbox.Receive(mail) {
		_ = turn.Contain(func() { c.read(message) }) // one run's message must not lose the others'
		c.runs.Settle()
	}
}

func (c *Core) read(message *protocol.Message) {
	if !c.trees.Admit(message) {
		return
	}
	switch message.Kind {
	case protocol.StartChild:
		origin := &start.Origin{Ancestors: message.Ancestors, ParentStep: message.Step, Start: protocol.Start{
			Run: message.Child, Flow: message.Flow, Input: message.Data, Trace: message.Trace,
			Actor: &wire.Actor{Name: message.Initiator},
		}}
		origin.Branch, origin.Chain = message.Branch, message.Chain
		c.bounce(message, c.starter.Start(origin).Error)
	case protocol.ResumeChild:
		child, refused := c.runs.Read(message.Child)
		if refused == nil {
			c.runs.Change(child, child.ResumeForParent)
		}
		c.bounce(message, refused)
	case protocol.CancelChild:
		if child := c.runs.Get(message.Child); child != nil {
			c.runs.Change(child, func() { _ = child.Cancel("cancelled with its parent") }) // it may have completed
		}
	case protocol.Overgrown:
		if top := c.runs.Get(message.Ancestors[0]); top != nil {
			c.runs.Change(top, func() { top.Overgrown(message) })
		}
	case protocol.ChildEnded:
		if parent := c.runs.Get(message.Ancestors[0]); parent != nil {
			c.runs.Change(parent, func() { parent.ChildEnded(message) })
		}
	}
}

// bounce tells a parent of any refusal: there is no child to answer it.
func (c *Core) bounce(message *protocol.Message, refused *wire.Error) {
	if refused == nil {
		return
	}
	parent := message.Ancestors[len(message.Ancestors)-1]
	c.mailbox.Send(parent, &protocol.Message{
		Kind: protocol.ChildEnded, Ancestors: []string{parent}, Step: message.Step, Child: message.Child, Error: refused.Message,
	})
}
