package api

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/internal/compiler"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

var createdOrFound = []int{http.StatusCreated, http.StatusOK}

func (s *Server) flowRoutes() {
	send(s, route{"POST /v1/flows", "deployFlow", "Deploy a flow file; 200 if it is unchanged", deployers, createdOrFound},
		s.deploy)
	send(s, route{"POST /v1/validate", "validateFlow", "Check a flow file, and store nothing", readers, nil}, s.validate)
	get(s, route{"GET /v1/flows", "listFlows", "List the flows", readers, nil}, s.listFlows)
	get(s, route{"GET /v1/flows/{flow}", "getFlow", "Read a version of a flow", readers, nil}, s.getFlow)
	send(s, route{"POST /v1/flows/{flow}/rollback", "rollBackFlow", "Make a stored version live", deployers, nil},
		func(c *call, p *flowParams, body rollback) (*wire.Deployed, error) {
			return s.client.Rollback(c, p.Flow, body.Version)
		})
	send(s, route{"POST /v1/flows/{flow}/disable", "disableFlow", "Stop a flow from starting", starters, nil},
		func(c *call, p *flowParams, _ none) (*wire.Deployed, error) { return s.client.Disable(c, p.Flow) })
	send(s, route{"POST /v1/flows/{flow}/enable", "enableFlow", "Let a flow start again", starters, nil},
		func(c *call, p *flowParams, _ none) (*wire.Deployed, error) { return s.client.Enable(c, p.Flow) })
	get(s, route{"GET /v1/flows/{flow}/draft", "getDraft", "Read a flow's unpublished text", readers, nil},
		func(c *call, p *flowParams) (*wire.Draft, error) { return s.client.Draft(c, p.Flow) })
	send(s, route{"PUT /v1/flows/{flow}/draft", "saveDraft", "Save unpublished text; 409 if someone else has", deployers, nil},
		func(c *call, p *flowParams, body draftEdit) (*wire.Draft, error) {
			return s.client.SaveDraft(c, wire.Draft{Flow: p.Flow, Text: body.Text, Revision: body.Revision, Base: body.Base})
		})
}

type flowParams struct {
	Flow string `path:"flow"`
}

type rollback struct {
	Version int `json:"version,omitempty" doc:"By default, the one that was live before."`
}

type draftEdit struct {
	Text     string `json:"text" doc:"Empty text deletes the draft."`
	Revision int    `json:"revision,omitempty" doc:"The revision that was edited; 0 for a new draft."`
	Base     int    `json:"base,omitempty" doc:"The live version that the draft began from."`
}

type deployParams struct {
	Base  string `query:"base" pattern:"^[0-9]{1,9}$" patternDescription:"a version" doc:"Refuse unless this version is live; 0 means that none is."`
	Trial bool   `query:"trial" doc:"Store the version without making it live."`
}

type deployment struct {
	Flow    string          `json:"flow"`
	Version int             `json:"version"`
	Created bool            `json:"created"`
	Flows   []wire.Deployed `json:"flows" doc:"Every flow of the file; BPMN may hold several."`
}

func (s *Server) deploy(c *call, params *deployParams, source file) (*deployment, error) {
	options := client.DeployOptions{Trial: params.Trial}
	if base, err := strconv.Atoi(params.Base); err == nil {
		options.Base = &base
	}
	flows, err := s.client.DeployWith(c, source, options)
	if err != nil {
		return nil, hintAtCurl(c, source, err)
	}
	c.status = http.StatusOK
	for _, flow := range flows {
		if flow.Created {
			c.status = http.StatusCreated
		}
	}
	return &deployment{flows[0].Flow, flows[0].Version, flows[0].Created, flows}, nil
}

// hintAtCurl names the likely cause of the faults of a file that came as curl -d sends it.
func hintAtCurl(c *call, source file, err error) error {
	refused := problemOf(err)
	oneLine := len(source) > 0 && !bytes.Contains(source, []byte("\n"))
	if refused.Errors != nil && oneLine && c.request.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
		const hint = "the file came as one line: curl -d drops line ends, so send it with --data-binary @FILE."
		refused.Detail = hint + " As it is, " + refused.Detail
	}
	return refused
}

type validation struct {
	Valid  bool               `json:"valid"`
	Errors definitions.Faults `json:"errors"`
	Graphs []*graph           `json:"graphs"`
}

func (s *Server) validate(c *call, _ *none, source file) (*validation, error) {
	// Only as many files are compiled at once as there are cores, since a large one takes much memory.
	if err := s.compilers.Acquire(c, 1); err != nil {
		return nil, err
	}
	defer s.compilers.Release(1)
	flows, err := load.Flows(source)
	faults, isFaults := errors.AsType[definitions.Faults](err)
	if err != nil && !isFaults {
		return nil, err
	}
	reply := &validation{Valid: err == nil, Errors: list(faults), Graphs: []*graph{}}
	for _, flow := range flows {
		reply.Graphs = append(reply.Graphs, graphOf(flow))
	}
	return reply, nil
}

type flowList struct {
	Flows []wire.Flow `json:"flows"`
}

func (s *Server) listFlows(c *call, _ *none) (*flowList, error) {
	flows, err := s.client.Flows(c)
	return &flowList{flows}, err
}

type versionParams struct {
	Flow    string `path:"flow"`
	Version int    `query:"version" minimum:"0" doc:"By default, the live one."`
}

type flowVersion struct {
	Flow     string              `json:"flow"`
	Name     string              `json:"name,omitempty"`
	Version  int                 `json:"version" doc:"The version that source and graph show."`
	Live     int                 `json:"live"`
	Disabled bool                `json:"disabled"`
	Draft    bool                `json:"draft"`
	Versions []wire.Version      `json:"versions"`
	Changes  []wire.HistoryEvent `json:"changes"`
	Source   string              `json:"source"`
	Graph    *graph              `json:"graph"`
}

func (s *Server) getFlow(c *call, params *versionParams) (*flowVersion, error) {
	flow, stored, err := s.client.Definition(c, params.Flow, params.Version)
	if err != nil {
		return nil, err
	}
	about := stored.Flow
	reply := &flowVersion{
		Flow: about.Flow, Name: about.Name, Version: stored.Version, Live: about.Version,
		Disabled: about.Disabled, Draft: about.Draft, Versions: list(about.Versions), Changes: list(about.Changes),
	}
	reply.Graph = graphOf(flow)
	reply.Source, err = compiler.Text(stored.Source)
	return reply, err
}

// list makes an empty list [] in JSON, and not null.
func list[T any](elements []T) []T {
	if elements == nil {
		return []T{}
	}
	return elements
}
