package process

import (
	"cmp"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/node/wait"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

func throw(r *run.Run, s *run.Step) error {
	node := r.Node(s)
	if node.Signal != "" {
		return raise(r, s, node.Signal)
	}
	code := cmp.Or(node.Code, "error")
	message, _ := r.Decoded(s.With).(string)
	r.Fail(s, run.Fault{Code: code, Message: cmp.Or(message, run.Thrown(code).Error())})
	return nil
}

// raise throws a signal. The run hears it before the step ends, which may be the end of a scope that listens.
func raise(r *run.Run, s *run.Step, signal string) error {
	data := r.JSON(s.With)
	if err := r.Turn().CheckValue("the signal", data); err != nil {
		return err
	}
	if s.Ref != "" {
		r.Emit(s)
	}
	wait.Broadcast(r, signal, data)
	if s.State == record.Waiting {
		r.Complete(s, nil)
	}
	return nil
}

func (Form) Catch(r *run.Run, s *run.Step, f run.Fault) bool {
	if f.Code != "" {
		return catch(r, s, f.Code)
	}
	return r.Node(s).ErrorAsOutput && goOnWithError(r, s)
}

// Failed ends a called run on a business error, since its caller may have a boundary for it.
func (Form) Failed(r *run.Run, s *run.Step, f run.Fault) bool {
	if f.Code == "" || r.Parent() == "" {
		return false
	}
	r.Body.Code = f.Code
	r.Abort(wire.Failed, run.FailureOf(s).Error)
	return true
}

// goOnWithError sends a failed step's token on, with the error as its output. It reports whether there was a way on.
func goOnWithError(r *run.Run, s *run.Step) bool {
	output, _ := jsonvalue.Encode(map[string]any{"error": run.FailureOf(s).Error}) // a string
	ways, err := r.Accept(s, record.Handled, output)
	if err != nil {
		r.SetError(s, err.Error())
		return false
	}
	r.End(s, record.Handled, ways)
	return true
}

// catch gives a business error to the nearest boundary or event start that takes it.
func catch(r *run.Run, thrower *run.Step, code string) bool {
	for host := thrower; host.Index != 0; host = r.Edit(host.Scope) {
		if host.Has(record.Item) {
			continue
		}
		scope := r.Edit(host.Scope)
		catcher := catcherAmong(r.Node(host).Boundaries, code)
		if catcher == nil && !r.Node(host).OnEvent {
			catcher = catcherAmong(eventStarts(r, scope), code)
		}
		if catcher == nil {
			continue
		}
		caught, _ := jsonvalue.Encode(map[string]any{"code": code, "message": run.FailureOf(thrower).Error}) // strings
		closeThrower(r, thrower)
		r.Abandon(host, record.Cancelled)
		s := r.Upcoming(scope, catcher)
		r.Ready(s)
		r.StartAttempt(s, record.Waiting)
		r.Complete(s, caught)
		return true
	}
	return false
}

func closeThrower(r *run.Run, thrower *run.Step) {
	r.Stop(thrower)
	if r.Node(thrower).Kind != plan.Throw {
		r.Close(thrower, record.Handled)
		return
	}
	run.ForgetAttempts(thrower)
	r.Close(thrower, record.Completed)
}

func catcherAmong(nodes []*plan.Node, code string) (catchAll *plan.Node) {
	for _, node := range nodes {
		switch {
		case node.Kind != plan.Catch:
		case node.Code == code:
			return node
		case node.Code == "" && catchAll == nil:
			catchAll = node
		}
	}
	return catchAll
}
