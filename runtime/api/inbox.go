package api

import (
	"cmp"
	"net/http"

	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

func (s *Server) inboxRoutes() {
	get(s, route{"GET /v1/inbox", "listInbox", "List open human tasks", readers, nil}, s.listInbox)
	send(s, route{"POST /v1/inbox/{id}/claim", "claimItem", "Take a human task; 409 if someone else was first", readers, nil},
		func(c *call, p *itemParams, body person) (*wire.Run, error) {
			return s.onItem(c, p, body.User, wire.Command{Action: wire.ClaimItem})
		})
	send(s, route{"POST /v1/inbox/{id}/release", "releaseItem", "Give a human task back to its candidates", readers, nil},
		func(c *call, p *itemParams, body person) (*wire.Run, error) {
			return s.onItem(c, p, body.User, wire.Command{Action: wire.Release})
		})
	send(s, route{"POST /v1/inbox/{id}/reassign", "reassignItem", "Give a human task to a person or to groups", readers, nil},
		func(c *call, p *itemParams, body reassignment) (*wire.Run, error) {
			command := wire.Command{Action: wire.Reassign, Assignee: cmp.Or(body.Assignee, body.To), Groups: body.Groups}
			return s.onItem(c, p, body.User, command)
		})
	send(s, route{"POST /v1/inbox/{id}/complete", "completeItem", "Submit a human task; 409 if someone else was first", readers, nil},
		s.completeItem)
}

type inboxSearch struct {
	Paging
	Run    string   `query:"run" doc:"A run, with its children."`
	User   string   `query:"user"`
	Groups []string `query:"group,explode" maxItems:"1000"`
}

type inbox struct {
	Items []wire.Item `json:"items"`
	Next  string      `json:"next" doc:"The cursor of the next page; empty after the last."`
}

func (s *Server) listInbox(c *call, p *inboxSearch) (*inbox, error) {
	items, next, err := s.client.Inbox(c, wire.InboxFilter{Page: p.page(), Run: p.Run, User: p.User, Groups: p.Groups})
	for i := range items {
		items[i].Groups = list(items[i].Groups)
	}
	return &inbox{items, next}, err
}

type itemParams struct {
	ID string `path:"id"`
}

type person struct {
	User string `json:"user,omitempty" doc:"Who acts, on a server without tokens."`
}

type reassignment struct {
	Assignee string   `json:"assignee,omitempty"`
	To       string   `json:"to,omitempty" doc:"The same as assignee."`
	Groups   []string `json:"groups,omitempty"`
	User     string   `json:"user,omitempty" doc:"Who acts, on a server without tokens."`
}

type submission struct {
	Output wire.JSON `json:"output,omitempty" doc:"The filled form."`
	To     string    `json:"to,omitempty" doc:"A node to send the run back or on to."`
	User   string    `json:"user,omitempty" doc:"Who acts, on a server without tokens."`
}

func (s *Server) completeItem(c *call, p *itemParams, body submission) (*wire.Run, error) {
	output, err := s.value("the output", body.Output)
	if err != nil {
		return nil, err
	}
	return s.onItem(c, p, body.User, wire.Command{Action: wire.Complete, Data: output, To: body.To})
}

func (s *Server) onItem(c *call, p *itemParams, user string, command wire.Command) (*wire.Run, error) {
	if err := c.actAs(user); err != nil {
		return nil, err
	}
	command.Name = p.ID
	command.Run, _, _ = protocol.ParseItemID(p.ID)
	return s.do(c, command)
}

// actAs takes the caller's word for who acts, unless a token says otherwise.
func (c *call) actAs(user string) error {
	switch {
	case user == "":
	case len(user) > names.MaxIDLength:
		return invalid("the user's name is longer than %d bytes", names.MaxIDLength)
	case c.token == nil:
		c.Context = client.WithActor(c.Context, wire.Actor{Name: user})
	case c.token.Name != user:
		return refuse(http.StatusForbidden, "the token is that of %q, who cannot act as %q", c.token.Name, user)
	}
	return nil
}
