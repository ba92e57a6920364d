package api

import "github.com/braidflow/braid/runtime/wire"

func (s *Server) overviewRoutes() {
	get(s, route{"GET /v1/whoami", "whoAmI", "Say whose token this is", signedIn, nil}, whoAmI)
	get(s, route{"GET /v1/stats", "getStats", "Read the queues, the members and recent activity", readers, nil},
		func(c *call, p *statsParams) (*wire.Stats, error) { return s.client.Stats(c, p.Minutes) })
	get(s, route{"GET /v1/dead-letters", "listDeadLetters", "List the nodes that are out of attempts", readers, nil},
		func(c *call, p *deadLetterSearch) (*deadLetterList, error) {
			letters, next, err := s.client.DeadLetters(c, wire.DeadFilter{Page: p.page(), Flow: p.Flow, Node: p.Node})
			return &deadLetterList{letters, next}, err
		})
	send(s, route{"POST /v1/dead-letters/retry", "retryDeadLetters", "Retry the dead letters of a flow and node, or all", operators, nil},
		func(c *call, _ *none, body deadLetterChoice) (*retried, error) {
			count, err := s.client.RetryDeadLetters(c, body.Flow, body.Node)
			return &retried{count}, err
		})
	get(s, route{"GET /v1/refused-events", "listRefusedEvents", "List the events that flows could not use", readers, nil},
		func(c *call, p *refusalSearch) (*refusalList, error) {
			refusals, next, err := s.client.RefusalsOf(c, p.Flow, p.page())
			return &refusalList{refusals, next}, err
		})
	send(s, route{"POST /v1/refused-events/retry", "retryRefusedEvents", "Offer refused events to their flow again", operators, nil},
		func(c *call, _ *none, body refusalChoice) (*offered, error) {
			if body.Flow == "" {
				return nil, wire.Errorf(wire.Invalid, "name the flow whose refused events to retry")
			}
			count, err := s.client.RetryRefusals(c, body.Flow, body.IDs...)
			return &offered{count}, err
		})
}

type identity struct {
	Auth   bool     `json:"auth" doc:"False if the server has no tokens."`
	Name   string   `json:"name,omitempty"`
	Roles  []Role   `json:"roles"`
	Groups []string `json:"groups"`
}

func whoAmI(c *call, _ *none) (*identity, error) {
	if c.token == nil {
		return &identity{Roles: Roles, Groups: []string{}}, nil
	}
	return &identity{Auth: true, Name: c.token.Name, Roles: c.token.Roles, Groups: list(c.token.Groups)}, nil
}

type statsParams struct {
	Minutes int `query:"minutes" default:"60" minimum:"0" maximum:"1440"`
}

type deadLetterSearch struct {
	Paging
	Flow string `query:"flow"`
	Node string `query:"node"`
}

type deadLetterList struct {
	DeadLetters []wire.DeadLetter `json:"dead_letters"`
	Next        string            `json:"next" doc:"The cursor of the next page; empty after the last."`
}

type deadLetterChoice struct {
	Flow string `json:"flow,omitempty"`
	Node string `json:"node,omitempty"`
}

type retried struct {
	Retried int `json:"retried"`
}

type refusalSearch struct {
	Paging
	Flow string `query:"flow"`
}

type refusalChoice struct {
	Flow string   `json:"flow"`
	IDs  []string `json:"ids,omitempty" doc:"With none, all of the flow's."`
}

type offered struct {
	Count int `json:"count"`
}

type refusalList struct {
	Events []wire.Refusal `json:"events"`
	Next   string         `json:"next" doc:"The cursor of the next page; empty after the last."`
}
