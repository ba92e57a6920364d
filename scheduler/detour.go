package scheduler

import (
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A person who completes a task may send the run back to an earlier node, or on to a later one.

func (r *run) detourTarget(from *definitions.Node, id string) (*definitions.Node, *wire.Error) {
	target, refused := r.named(id)
	if refused != nil {
		return nil, refused
	}
	onPath := slices.Contains(definitions.Ancestors(from), target) || slices.Contains(definitions.Descendants(from), target)
	if !onPath || target.Host != nil {
		return nil, wire.Errorf(wire.Conflict, "%q is neither before nor after %q, so the run cannot be sent there", id, from.ID)
	}
	// Or else a candidate for one approval could pass over all the others.
	if r.c.isRestricted() && !slices.Contains(withoutLoops(r.siblings(from)).before(from), target) {
		return nil, wire.Errorf(wire.Forbidden, "only an operator may send a run on, and %q is not before %q", id, from.ID)
	}
	return target, nil
}

func (r *run) siblings(node *definitions.Node) []*definitions.Node {
	if node.Parent == nil {
		return r.flow.Members
	}
	return node.Parent.Members
}

func (r *run) detour(s *step, target *definitions.Node, output []byte) {
	node := r.node(s)
	if r.flow.Form == definitions.DAG && !slices.Contains(definitions.Ancestors(node), target) {
		between := definitions.Marks(definitions.Ancestors(target)[1:])
		for _, passed := range definitions.Descendants(node)[1:] {
			if next := r.latest(r.at(0), passed); between[passed] && next.State == record.Pending {
				next.Flags |= record.Bypass
			}
		}
		r.succeed(s, record.Completed, output)
		return
	}
	s.Output = r.keep(output)
	if r.flow.HasVariables() {
		if err := r.absorb(s, node); err != nil {
			r.fail(s, fault{message: err.Error(), permanent: true})
			return
		}
	}
	r.close(s, record.Completed)
	scope := r.at(s.Scope)
	if !s.Has(record.Item) {
		r.goBack(scope, target)
		return
	}
	// The task's other instances stay if the target is on a branch beside them.
	r.goBack(r.at(scope.Scope), target)
	r.review(scope)
}

// goBack activates a node anew, and takes back all that followed from it.
func (r *run) goBack(scope *step, node *definitions.Node) {
	if r.flow.Form != definitions.DAG {
		r.jump(scope, node)
		return
	}
	following := definitions.Descendants(node)
	r.renew(following)
	for _, each := range following {
		r.latest(scope, each).Flags |= record.Fresh
	}
	r.recount(following)
	r.review(scope)
}
