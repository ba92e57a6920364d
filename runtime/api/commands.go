package api

import (
	"cmp"
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/braidflow/braid/runtime/wire"
)

func (s *Server) commandRoutes() {
	onRun := func(action wire.Action, summary string) {
		send(s, route{"POST /v1/runs/{id}/" + string(action), string(action) + "Run", summary, operators, nil},
			func(c *call, p *runParams, _ none) (*wire.Run, error) {
				return s.do(c, wire.Command{Action: action, Run: p.ID})
			})
	}
	onNode := func(action wire.Action, summary string) {
		send(s, route{"POST /v1/runs/{id}/nodes/{node}/" + string(action), string(action) + "Node", summary, operators, nil},
			func(c *call, p *nodeParams, _ none) (*wire.Run, error) {
				return s.do(c, wire.Command{Action: action, Run: p.ID, Name: p.Node})
			})
	}
	withData := func(action wire.Action, summary string) {
		send(s, route{"POST /v1/runs/{id}/" + string(action) + "s/{name}", string(action) + "Run", summary, operators, nil},
			func(c *call, p *messageParams, body payload) (*wire.Run, error) {
				data, err := s.wholeValue("the data", body)
				if err = cmp.Or(err, c.actAs(p.User)); err != nil {
					return nil, err
				}
				return s.do(c, wire.Command{Action: action, Run: p.ID, Name: p.Name, Data: data})
			})
	}
	onRun(wire.Pause, "Begin no new node")
	onRun(wire.Resume, "End a pause")
	onRun(wire.Cancel, "Stop a run and its children, and compensate")
	onRun(wire.Retry, "Give each failed node new attempts")
	onNode(wire.Rerun, "Run a node again, and all that follows it")
	onNode(wire.Fire, "End a sleep or timer now")
	withData(wire.Signal, "Give data to the node that waits for a signal")
	withData(wire.Transition, "Move a state machine")
	send(s, route{"POST /v1/runs/{id}/withdraw", "withdrawRun", "Cancel a run as its initiator", readers, nil}, s.withdraw)
	send(s, route{"POST /v1/runs/{id}/nodes/{node}/skip", "skipNode", "End a node with a given output", operators, nil},
		s.skip)
	send(s, route{"POST /v1/runs/{id}/migrate", "migrateRun", "Move a run to another version; a dry run replies with the plan", operators, nil},
		s.migrate)
}

type nodeParams struct {
	ID   string `path:"id"`
	Node string `path:"node"`
}

type messageParams struct {
	ID   string `path:"id"`
	Name string `path:"name"`
	User string `query:"user" doc:"Who acts, on a server without tokens."`
}

// do applies a command, and returns the run.
func (s *Server) do(c *call, command wire.Command) (*wire.Run, error) {
	if err := s.client.Do(c, command); err != nil {
		return nil, err
	}
	return s.run(c, command.Run)
}

func (s *Server) withdraw(c *call, p *runParams, body person) (*wire.Run, error) {
	if err := c.actAs(body.User); err != nil {
		return nil, err
	}
	return s.do(c, wire.Command{Action: wire.Withdraw, Run: p.ID})
}

type skip struct {
	Output wire.JSON `json:"output,omitempty"`
}

func (s *Server) skip(c *call, p *nodeParams, body skip) (*wire.Run, error) {
	output, err := s.value("the output", body.Output)
	if err != nil {
		return nil, err
	}
	return s.do(c, wire.Command{Action: wire.Skip, Run: p.ID, Name: p.Node, Data: output})
}

type migration struct {
	Version int               `json:"version,omitempty" doc:"By default, the live one."`
	Mapping map[string]string `json:"mapping,omitempty" doc:"Old node ids to new. Those left out stay the same."`
	DryRun  bool              `json:"dry_run,omitempty"`
}

// migrated is a run or a plan.
type migrated struct{ either any }

func (m migrated) MarshalJSON() ([]byte, error) { return json.Marshal(m.either) }

func (migrated) Schema(schemas huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{
		schemas.Schema(reflect.TypeFor[wire.Run](), true, ""), schemas.Schema(reflect.TypeFor[wire.MigrationPlan](), true, ""),
	}}
}

func (s *Server) migrate(c *call, p *runParams, body migration) (reply migrated, err error) {
	if body.DryRun {
		reply.either, err = s.client.PlanMigration(c, p.ID, body.Version, body.Mapping)
	} else {
		reply.either, err = s.do(c, wire.Command{Action: wire.Migrate, Run: p.ID, Version: body.Version, Mapping: body.Mapping})
	}
	return reply, err
}
