package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A boundary listens while its host is open, and a standby while anything else in its scope is.
// Those that catch errors have no step until they do.

// attachBoundaries activates what listens around a step, unless it is active already.
func (r *run) attachBoundaries(s *step, node *definitions.Node) {
	if r.flow.Form != definitions.BPMN {
		return
	}
	if !node.Standby {
		r.callStandbys(r.at(s.Scope))
	}
	if s.More().Boundaries != nil {
		return
	}
	for _, boundary := range node.Boundaries {
		if boundary.Kind != definitions.Catch {
			r.attach(s, boundary, 0)
		}
	}
}

func (r *run) attach(host *step, boundary *definitions.Node, fired int) {
	s := r.upcoming(r.at(host.Scope), boundary)
	s.Edit().Host, s.Rare.Fired = host.Index, fired
	host.Edit().Boundaries = append(host.More().Boundaries, s.Index)
	r.ready(s)
}

func (r *run) detachBoundaries(host *step) {
	attached := host.Rare.Boundaries
	host.Rare.Boundaries = nil
	for _, index := range attached {
		r.abandon(r.at(index), record.Cancelled)
	}
}

func (r *run) boundaryFired(s *step) {
	node, host := r.node(s), r.at(s.Rare.Host)
	// The last stays listed, so that a retry of the host does not take the boundaries for unattached.
	if attached := host.Rare.Boundaries; len(attached) > 1 {
		host.Rare.Boundaries = slices.DeleteFunc(attached, func(index int) bool { return index == s.Index })
	}
	switch {
	case r.node(host).Kind == definitions.Race:
		r.close(host, record.Completed)
	case node.Interrupts:
		r.abandon(host, record.Cancelled)
	case r.rearms(s):
		r.attach(host, node, s.Rare.Fired+1)
	}
}

// rearms leaves a fault in the condition to the next activation, which fails visibly with it.
func (r *run) rearms(s *step) bool {
	again, err := expression.Holds(r.node(s).Rearms, scope{r, s, map[string]any{"fired": s.More().Fired + 1}})
	return again || err != nil
}

func (r *run) standbys(scope *step) []*definitions.Node {
	if scope.Index == 0 {
		return r.flow.Standbys
	}
	return r.node(scope).Standbys
}

// preempted reports whether an event sub-process has taken the place of the rest of a scope.
func (r *run) preempted(scope *step) bool {
	return slices.ContainsFunc(r.standbys(scope), func(node *definitions.Node) bool {
		return node.Interrupts && r.holdsToken(scope, node.Out[0].To)
	})
}

func (r *run) callStandbys(scope *step) {
	for _, node := range r.standbys(scope) {
		if state := r.peekLatest(scope, node).State; node.Kind != definitions.Catch && (state == record.Pending || state == record.Cancelled) && !r.preempted(scope) {
			r.ready(r.upcoming(scope, node))
		}
	}
}

// dismissStandbys keeps them from holding open a scope that has nothing else to do.
func (r *run) dismissStandbys(scope *step) {
	var open []int
	for _, node := range r.standbys(scope) {
		if s := r.peekLatest(scope, node); s.State.Open() {
			open = append(open, s.Index)
		}
	}
	if len(open) == scope.Frame.Open {
		for _, index := range open {
			r.abandon(r.at(index), record.Cancelled)
		}
	}
}

func (r *run) standbyFired(scope *step, node *definitions.Node) {
	if s := r.peekLatest(scope, node); node.Interrupts {
		r.clearTokens(scope, everyNode)
	} else if r.rearms(s) {
		next := r.upcoming(scope, node)
		next.Edit().Fired = s.More().Fired + 1
		r.ready(next)
	}
}

func (r *run) throw(s *step, node *definitions.Node) {
	if node.Signal != "" {
		r.raise(s, node)
		return
	}
	code := cmp.Or(node.Code, "error")
	message, _ := r.decoded(s.With).(string)
	r.fail(s, fault{code: code, message: cmp.Or(message, thrown(code).Error())})
}

// thrown is the code of a business error.
type thrown string

func (code thrown) Error() string { return fmt.Sprintf("the error %q was thrown", string(code)) }

// ignoreFailure sends a failed step's token on, with the error as its output. It reports whether there was a way on.
func (r *run) ignoreFailure(s *step, node *definitions.Node) bool {
	output, _ := encode(map[string]any{"error": s.Rare.Error}) // a string
	edges, err := r.accept(s, node, record.Handled, output)
	if err != nil {
		s.Output, s.Rare.Error = nil, shorten(err.Error(), maxErrorLength)
		return false
	}
	r.end(s, record.Handled, edges)
	return true
}

// catch gives a business error to the nearest boundary or standby that takes it.
func (r *run) catch(thrower *step, f fault) bool {
	for host := thrower; host.Index != 0; host = r.at(host.Scope) {
		if host.Has(record.Item) {
			continue
		}
		scope := r.at(host.Scope)
		catcher := catcherAmong(r.node(host).Boundaries, f.code)
		if catcher == nil && !r.node(host).OnEvent {
			catcher = catcherAmong(r.standbys(scope), f.code)
		}
		if catcher == nil {
			continue
		}
		caught, _ := encode(map[string]any{"code": f.code, "message": thrower.Rare.Error}) // two strings
		if r.stop(thrower); r.node(thrower).Kind == definitions.Throw {
			thrower.Rare.Past = nil
			r.close(thrower, record.Completed)
		} else {
			r.close(thrower, record.Handled)
		}
		r.abandon(host, record.Cancelled)
		s := r.upcoming(scope, catcher)
		r.ready(s)
		r.startAttempt(s, catcher, record.Waiting)
		r.succeed(s, record.Completed, caught)
		return true
	}
	return false
}

func catcherAmong(nodes []*definitions.Node, code string) (catchAll *definitions.Node) {
	for _, node := range nodes {
		switch {
		case node.Kind != definitions.Catch:
		case node.Code == code:
			return node
		case node.Code == "" && catchAll == nil:
			catchAll = node
		}
	}
	return catchAll
}
