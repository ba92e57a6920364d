package scheduler

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// openList gives a step a frame of items, each of which fill completes.
func (r *run) openList(s *step, total int, fill func(i int, item *step)) {
	r.setState(s, record.Active)
	s.Frame = &record.Frame{Listed: true, Total: total, Base: r.allocate(total)}
	for i := range total {
		item := r.at(s.Frame.Base + i)
		item.Node, item.Scope, item.Flags = s.Node, s.Index, record.Item|s.Flags&record.Fresh
		fill(i, item)
	}
	r.review(s)
}

// expand makes a step for each element of a foreach.
func (r *run) expand(s *step, node *definitions.Node) error {
	value, err := node.Foreach.Items.Eval(r.scope(s))
	if err != nil {
		return fmt.Errorf("foreach: %w", err)
	}
	list, err := expression.List(value)
	if err != nil {
		return fmt.Errorf("foreach: %w", err)
	}
	if len(list) > definitions.MaxItems {
		return fmt.Errorf("foreach has %d items, and the limit is %d; page through them with repeat or child flows", len(list), definitions.MaxItems)
	}
	elements, size := make([][]byte, len(list)), 0
	for i, element := range list {
		if elements[i], err = encode(element); err != nil {
			return fmt.Errorf("foreach: item %d: %w", i, err)
		}
		if size += len(elements[i]); size > expression.MaxAssembled {
			return fmt.Errorf("foreach: the items are larger than %d MiB", expression.MaxAssembled>>20)
		}
	}
	s.Attempt, s.Started = s.Attempt+1, r.stamp()
	r.openList(s, len(list), func(i int, item *step) { item.Edit().Element = r.keep(elements[i]) })
	for _, skip := range s.More().Skips {
		// The list may have changed with the nodes before it.
		if skip.Item < len(list) && bytes.Equal(r.json(skip.Element), elements[skip.Item]) {
			item := r.at(s.Frame.Base + skip.Item)
			item.Flags, item.Output = item.Flags|record.Bypass, skip.Output
		}
	}
	return nil
}

// feed starts as many items as may be open.
func (r *run) feed(list *step) {
	frame, limit := list.Frame, 1
	foreach := r.node(list).Foreach
	if foreach != nil {
		limit = cmp.Or(foreach.Parallel, definitions.DefaultParallel)
	}
	// Where order matters, an item that failed holds up the next.
	if foreach == nil || r.flow.Form == definitions.BPMN {
		limit -= frame.Faulted
	}
	for ; frame.Open < limit && frame.Next < frame.Total; frame.Next++ {
		r.ready(r.at(frame.Base + frame.Next))
	}
}

func itemCounts(frame *record.Frame) map[string]any {
	return map[string]any{"total": frame.Total, "done": frame.Next - frame.Open - frame.Faulted, "active": frame.Open}
}

func (r *run) itemIndex(s *step) *int {
	if !s.Has(record.Item) || s.More().Undoes != 0 {
		return nil
	}
	return new(s.Index - r.peek(s.Scope).Frame.Base)
}

func (r *run) itemEnded(s *step) {
	list := r.at(s.Scope)
	switch foreach := r.node(list).Foreach; {
	case s.State == record.Failed:
	case foreach == nil:
		r.markUndone(r.at(s.Rare.Undoes))
	case foreach.Until != nil:
		enough, err := expression.Holds(foreach.Until, r.scope(s))
		if enough || err != nil {
			r.abandonAll(list, record.Cancelled)
			list.Frame.Total = list.Frame.Next
		}
		if err != nil {
			r.fail(list, fault{message: "the completion condition: " + err.Error(), permanent: true})
		}
	}
}

// collect completes a list whose items have all ended.
func (r *run) collect(list *step) {
	if r.node(list).Foreach == nil {
		r.succeed(list, record.Completed, nil)
	} else if output, err := r.outputs(list.Frame); err != nil {
		r.fail(list, fault{message: err.Error(), permanent: true})
	} else {
		r.succeed(list, record.Completed, output)
	}
}

func (r *run) outputs(frame *record.Frame) ([]byte, error) {
	r.prefetchPages(frame.Base, frame.Base+frame.Total)
	joined := []byte{'['}
	for i := range frame.Total {
		if i > 0 {
			joined = append(joined, ',')
		}
		if output := r.json(r.peek(frame.Base + i).Output); output != nil {
			joined = append(joined, output...)
		} else {
			joined = append(joined, "null"...)
		}
		if len(joined) > expression.MaxAssembled {
			return nil, fmt.Errorf("the items' outputs are together larger than %d MiB", expression.MaxAssembled>>20)
		}
	}
	return slices.Clip(append(joined, ']')), nil
}
