package api

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

// maxFetch limits the tasks of one reply.
const maxFetch = 1000

func (s *Server) taskRoutes() {
	send(s, route{"POST /v1/tasks/fetch", "fetchTasks", "Lease ready tasks, and wait for some if there are none", workers, nil}, s.fetch)
	send(s, route{"POST /v1/tasks/complete", "completeTask", "End an attempt with an output; 409 if it was superseded or cancelled", taskHolders, nil}, s.complete)
	send(s, route{"POST /v1/tasks/fail", "failTask", "End an attempt with an error", taskHolders, nil}, s.fail)
	send(s, route{"POST /v1/tasks/heartbeat", "heartbeatTask", "Renew an attempt's lease", taskHolders, nil}, s.heartbeat)
}

type fetch struct {
	Type   string   `json:"type"`
	Ref    string   `json:"ref,omitempty" doc:"By default, every ref of the type."`
	Max    int      `json:"max,omitempty" doc:"By default 1, and at most 1000."`
	Wait   duration `json:"wait,omitzero" doc:"How long to wait if no task is ready, like 20s."`
	Lease  duration `json:"lease,omitzero" doc:"By default 15s."`
	Worker string   `json:"worker,omitempty" doc:"A name for the history."`
}

type fetched struct {
	Tasks []wire.Task `json:"tasks"`
}

func (s *Server) fetch(c *call, _ *none, body fetch) (*fetched, error) {
	if body.Max < 0 {
		return nil, invalid("max must not be negative")
	}
	request := client.Fetch{
		Type:           body.Type,
		Ref:            body.Ref,
		Max:            min(body.Max, maxFetch),
		Wait:           body.Wait.length,
		Lease:          body.Lease.length,
		Worker:         workerName(c, body.Worker),
		IdempotencyKey: c.request.Header.Get("Idempotency-Key"),
		Stop:           s.draining.Done(),
	}
	deadline := time.Now().Add(request.Wait)
	for {
		leased, err := s.client.Fetch(c, request)
		if err != nil {
			return nil, err
		}
		ready, err := s.fillSecrets(c, leased)
		if len(ready) > 0 || len(leased) == 0 {
			return &fetched{ready}, nil
		}
		if err != nil {
			return nil, err
		}
		request.Wait = time.Until(deadline)
	}
}

// workerName begins with the name of the caller's access token, so that none can pass for another.
func workerName(c *call, given string) string {
	switch {
	case c.token == nil:
		return given
	case given == "":
		return c.token.Name
	}
	return c.token.Name + "/" + given
}

// fillSecrets returns the tasks whose secrets it could fill in. The others fail, as they would in any worker.
// If that cannot be reported it returns the error too, and their leases run out.
func (s *Server) fillSecrets(ctx context.Context, leased []wire.Task) (ready []wire.Task, unreported error) {
	ready = make([]wire.Task, 0, len(leased))
	for _, task := range leased {
		if cause := secrets.Fill(&task); cause != nil {
			permanent := !errors.Is(cause, secrets.ErrMissing)
			err := s.client.Fail(ctx, task.Token, secrets.Redact(cause.Error()), permanent)
			if err != nil && !errors.Is(err, wire.Conflict) {
				unreported = err
			}
			continue
		}
		if task.With == nil {
			task.With = wire.JSON("{}")
		}
		ready = append(ready, task)
	}
	return ready, unreported
}

type completion struct {
	Token  string    `json:"token,omitempty" doc:"May be given in the header Braid-Task-Token instead."`
	Output wire.JSON `json:"output,omitempty"`
}

type failure struct {
	Token      string   `json:"token,omitempty" doc:"May be given in the header Braid-Task-Token instead."`
	Error      string   `json:"error,omitempty"`
	Permanent  bool     `json:"permanent,omitempty" doc:"Do not retry."`
	Code       string   `json:"code,omitempty" doc:"The name of a business error, which a BPMN boundary event can catch."`
	RetryAfter duration `json:"retry_after,omitzero" doc:"The least time before the next attempt."`
}

type heartbeat struct {
	Token string `json:"token,omitempty" doc:"May be given in the header Braid-Task-Token instead."`
}

type stored struct {
	OK bool `json:"ok"`
}

func (s *Server) complete(c *call, _ *none, body completion) (*stored, error) {
	output, err := s.value("the output", body.Output)
	if err != nil {
		return nil, err
	}
	return onTask(c, body.Token, func(token string) error {
		masked, err := secrets.RedactFor(c, s.client.Link(), token, output)
		if err != nil {
			return err
		}
		return s.client.Report(c, wire.Report{Token: token, Output: masked})
	})
}

func (s *Server) fail(c *call, _ *none, body failure) (*stored, error) {
	return onTask(c, body.Token, func(token string) error {
		return s.client.Report(c, wire.Report{
			Token:        token,
			Error:        secrets.Redact(cmp.Or(body.Error, body.Code, protocol.NoReason)),
			Code:         secrets.Redact(body.Code),
			Permanent:    body.Permanent,
			RetryAfterMS: body.RetryAfter.length.Milliseconds(),
		})
	})
}

func (s *Server) heartbeat(c *call, _ *none, body heartbeat) (*stored, error) {
	return onTask(c, body.Token, func(token string) error { return s.client.Heartbeat(c, token) })
}

func onTask(c *call, token string, tell func(token string) error) (*stored, error) {
	token = cmp.Or(token, c.request.Header.Get("Braid-Task-Token"))
	if token == "" {
		return nil, invalid(`give the task's token as "token" in the body, or in the header Braid-Task-Token`)
	}
	return &stored{OK: true}, tell(token)
}
