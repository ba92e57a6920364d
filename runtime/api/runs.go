package api

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

func (s *Server) runRoutes() {
	send(s, route{"POST /v1/flows/{flow}/runs", "startRun", "Start a run; 200 if its key has started one before", starters, createdOrFound},
		s.start)
	get(s, route{"GET /v1/runs", "listRuns", "Search runs, newest first", readers, nil}, s.listRuns)
	get(s, route{"GET /v1/runs/{id}", "getRun", "Read a run with its nodes", readers, nil},
		func(c *call, p *waitParams) (*wire.Run, error) { return s.await(c, p.ID, p.Wait) })
	get(s, route{"GET /v1/runs/{id}/history", "getHistory", "Read what happened to a run", readers, nil},
		func(c *call, p *historyParams) (*wire.History, error) {
			return s.client.History(c, wire.HistoryQuery{Page: p.page(), Run: p.ID, Node: p.Node})
		})
	get(s, route{"GET /v1/runs/{id}/explain", "explainRun", "Say why each unfinished node is not done", readers, nil},
		func(c *call, p *runParams) (*wire.Explanation, error) { return s.client.Explain(c, p.ID) })
}

type runParams struct {
	ID string `path:"id"`
}

type waitParams struct {
	ID   string   `path:"id"`
	Wait duration `query:"wait" doc:"Reply when the run has ended, or after this long, like 10s."`
}

type historyParams struct {
	Paging
	ID   string `path:"id"`
	Node string `query:"node"`
}

type startParams struct {
	Flow string   `path:"flow"`
	Wait duration `query:"wait" doc:"Reply when the run has ended, or after this long, like 10s."`
}

type start struct {
	Input   wire.JSON `json:"input,omitempty"`
	Key     string    `json:"key,omitempty" doc:"The business key: a flow starts once for each."`
	Version int       `json:"version,omitempty" doc:"By default, the live one."`
	User    string    `json:"user,omitempty" doc:"The initiator, on a server without tokens."`
}

func (s *Server) start(c *call, params *startParams, body start) (*wire.Run, error) {
	input, err := s.value("the input", body.Input)
	if err = cmp.Or(err, c.actAs(body.User)); err != nil {
		return nil, err
	}
	started, err := s.client.Start(c, client.Start{Flow: params.Flow, Input: input, Key: body.Key, Version: body.Version})
	if err != nil {
		return nil, err
	}
	if started.Existed {
		c.status = http.StatusOK
	}
	c.writer.Header().Set("Location", "/v1/runs/"+started.Run)
	run, err := s.await(c, started.Run, params.Wait)
	// A 503 would have the caller try for ever.
	if started.Existed && errors.Is(err, wire.NotFound) {
		const format = "this start has already made a run, which has ended and can no longer be read: %v"
		return nil, refuse(http.StatusConflict, format, err)
	} else if err != nil {
		return nil, refuse(http.StatusServiceUnavailable, "the run %s has started, but cannot be read: %v", started.Run, err)
	}
	return run, nil
}

// await returns a run once it has ended, or as it is when the wait is over.
func (s *Server) await(c *call, id string, wait duration) (*wire.Run, error) {
	if wait.length > 0 {
		size := c.largeBytes
		s.releaseBody(c)
		ctx, done := s.waiting(c, wait)
		_, _ = s.client.Wait(ctx, id) // the read below meets any fault that lasts
		done()
		// The reply repeats the body.
		if err := s.reserveLarge(c, size); err != nil {
			return nil, err
		}
	}
	return s.run(c, id)
}

// run reads a run. What has completed shows an output, even if that is null.
func (s *Server) run(c *call, id string) (*wire.Run, error) {
	run, err := s.client.Get(c, id)
	if err != nil {
		return nil, err
	}
	null := wire.JSON("null")
	if run.Status == wire.Completed && run.Output == nil {
		run.Output = null
	}
	for id, node := range run.Nodes {
		if node.Status == wire.Completed && node.Output == nil {
			node.Output = null
			run.Nodes[id] = node
		}
	}
	return run, nil
}

type runSearch struct {
	Paging
	Flow   string `query:"flow"`
	Status string `query:"status" doc:"queued, running, paused, completed, failed or cancelled."`
	Key    string `query:"key"`
	Since  moment `query:"since" doc:"An RFC 3339 time, or a date."`
	Until  moment `query:"until" doc:"An RFC 3339 time, or a date."`
}

type runList struct {
	Runs []wire.Run `json:"runs"`
	Next string     `json:"next" doc:"The cursor of the next page; empty after the last."`
}

func (s *Server) listRuns(c *call, p *runSearch) (*runList, error) {
	runs, next, err := s.client.Runs(c, wire.RunFilter{
		Page: p.page(), Flow: p.Flow, Status: wire.Status(p.Status), Key: p.Key, Since: p.Since.at, Until: p.Until.at,
	})
	return &runList{runs, next}, err
}
