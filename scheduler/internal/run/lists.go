package run

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A list is a frame of items: the elements of a foreach, or the compensations of some steps.

// ItemOf returns what a step in a list is for.
func ItemOf(s *Step) Item { return items.Of(s) }

// SetElement replaces an item's element.
func (r *Run) SetElement(item *Step, data []byte) {
	items.Edit(item).Element = r.keepAgain(ItemOf(item).Element, data)
}

// ItemName matches the name of one item, as in "each[1]". Its groups are the node and the index.
var ItemName = regexp.MustCompile(`^(.+)\[(\d{1,9})\]$`)

// ItemIndex returns a step's place in its foreach, or nil.
func (r *Run) ItemIndex(s *Step) *int {
	if !s.Has(record.Item) || ItemOf(s).Undoes != 0 {
		return nil
	}
	return new(s.Index - r.Peek(s.Scope).Frame.Base)
}

// openList gives a step a frame of items, each of which fill completes.
func (r *Run) openList(s *Step, total int, fill func(i int, item *Step)) {
	r.SetState(s, record.Active)
	s.Frame = &record.Frame{Listed: true, Total: total, Base: r.allocate(total)}
	for i := range total {
		item := r.Edit(s.Frame.Base + i)
		item.Node = s.Node
		item.Scope = s.Index
		item.Flags = record.Item | s.Flags&record.Fresh
		fill(i, item)
	}
	r.Review(s)
}

// expand makes a step for each element of a foreach.
func (r *Run) expand(s *Step, node *plan.Node) error {
	elements, err := r.elements(s, node.Foreach)
	if err != nil {
		return err
	}
	s.Attempt++
	s.Started = r.Stamp()
	r.openList(s, len(elements), func(i int, item *Step) { items.Edit(item).Element = elements[i] })
	for _, skipped := range ItemOf(s).Skips {
		// The list may have changed with the nodes before it.
		if skipped.Item < len(elements) && r.same(skipped.Element, elements[skipped.Item]) {
			item := r.Edit(s.Frame.Base + skipped.Item)
			item.Flags |= record.Bypass
			item.Output = skipped.Output
		}
	}
	return nil
}

func (r *Run) same(a, b record.Value) bool { return bytes.Equal(r.JSON(a), r.JSON(b)) }

// outputsApart returns those of another foreach, if that is all that an expression names. They need not be read.
func (r *Run) outputsApart(s *Step, e *plan.Expr) (outputs []record.Value) {
	path := expression.Path(e)
	if len(path) != 2 || path[0] != "nodes" {
		return nil
	}
	list := scope{r, s}.stepOf(path[1])
	for i := 0; hasTag(list.Output, apartTag) && i < list.Frame.Total; i++ {
		outputs = append(outputs, r.Peek(list.Frame.Base+i).Output)
	}
	return outputs
}

// listIsSkipped reports whether a foreach names the output of a skipped node, or a part of it.
func (r *Run) listIsSkipped(s *Step, foreach *plan.Foreach) bool {
	if foreach == nil || r.Plan.Edition == plan.FirstEdition {
		return false
	}
	path := expression.Path(foreach.Items)
	return len(path) >= 2 && path[0] == "nodes" && scope{r, s}.stepOf(path[1]).State == record.Skipped
}

func (r *Run) elements(s *Step, foreach *plan.Foreach) ([]record.Value, error) {
	if outputs := r.outputsApart(s, foreach.Items); outputs != nil {
		return outputs, nil
	}
	value, err := expression.Eval(foreach.Items, r.Scope(s))
	if err != nil {
		return nil, fmt.Errorf("foreach: %w", err)
	}
	list, err := jsonvalue.List(value)
	if err != nil {
		return nil, fmt.Errorf("foreach: %w", err)
	}
	if len(list) > plan.MaxItems {
		const remedy = "page through them with repeat or child flows"
		return nil, fmt.Errorf("foreach has %d items, and the limit is %d; %s", len(list), plan.MaxItems, remedy)
	}
	elements, size := make([][]byte, len(list)), 0
	for i, element := range list {
		elements[i], err = jsonvalue.Compact(element)
		if err != nil {
			return nil, fmt.Errorf("foreach: item %d: %w", i, err)
		}
		size += len(elements[i])
		if size > jsonvalue.MaxAssembled {
			return nil, fmt.Errorf("foreach: the items are larger than %d MiB", jsonvalue.MaxAssembled>>20)
		}
	}
	for i, element := range elements {
		elements[i] = r.Keep(element)
	}
	return elements, nil
}

// SkipAgain passes an item's skip, and the earlier ones of its list, on to the step that does an undone foreach again.
func (r *Run) SkipAgain(item *Step, output []byte) {
	frame, next := r.Peek(item.Scope).Frame, items.Edit(r.Latest(r.Edit(0), r.Node(item)))
	next.Skips = []skip{{Item: item.Index - frame.Base, Element: ItemOf(item).Element, Output: r.Keep(output)}}
	for i := range frame.Total {
		if other := r.Peek(frame.Base + i); other.Has(record.Bypass) || other.State == record.Bypassed {
			next.Skips = append(next.Skips, skip{Item: i, Element: ItemOf(other).Element, Output: other.Output})
		}
	}
}

// feed starts as many items as may be open. Compensations go one at a time.
func (r *Run) feed(list *Step) {
	frame, foreach, limit := list.Frame, r.Node(list).Foreach, 1
	if foreach != nil {
		limit = foreach.Parallel
	}
	if foreach == nil || foreach.Ordered {
		limit -= frame.Faulted
	}
	for ; frame.Open < limit && frame.Next < frame.Total; frame.Next++ {
		r.Ready(r.Edit(frame.Base + frame.Next))
	}
}

// CutShort cancels a list's open items, and starts no more.
func (r *Run) CutShort(list *Step) {
	r.AbandonAll(list, record.Cancelled)
	list.Frame.Total = list.Frame.Next
}

func (r *Run) itemEnded(s *Step) {
	list := r.Edit(s.Scope)
	switch foreach := r.Node(list).Foreach; {
	case s.State == record.Failed:
	case foreach == nil:
		r.undone(r.Edit(ItemOf(s).Undoes))
	case foreach.Until != nil:
		enough, err := r.Holds(foreach.Until, s)
		if enough || err != nil {
			r.CutShort(list)
		}
		if err != nil {
			r.FailOn(list, fmt.Errorf("the completion condition: %w", err))
		}
	}
}

// collect completes a list whose items have all ended.
func (r *Run) collect(list *Step) {
	if r.Node(list).Foreach == nil {
		r.Complete(list, nil)
		return
	}
	list.Output = r.joinOutputs(list.Frame)
	if hasTag(list.Output, apartTag) && !r.Turn().KeepApart {
		list.Output = nil
		r.FailOn(list, errApart)
		return
	}
	r.Complete(list, r.JSON(list.Output))
}

// collectDespiteFailures lets the run go on past a list in which items have failed.
func (r *Run) collectDespiteFailures(list *Step) {
	for _, item := range r.Live(list) {
		r.SetState(r.Edit(item.Index), record.Handled)
	}
	if output := r.joinOutputs(list.Frame); !hasTag(output, apartTag) || r.Turn().KeepApart {
		list.Output = output
	}
	r.End(list, record.Handled, nil)
}

// joinOutputs keeps the items' outputs as one value, if they fit in one.
func (r *Run) joinOutputs(frame *record.Frame) record.Value {
	r.Prefetch(frame.Base, frame.Base+frame.Total)
	joined := []byte{'['}
	for i := range frame.Total {
		if i > 0 {
			joined = append(joined, ',')
		}
		if output := r.JSON(r.Peek(frame.Base + i).Output); output != nil {
			joined = append(joined, output...)
		} else {
			joined = append(joined, "null"...)
		}
		if len(joined) > jsonvalue.MaxAssembled {
			return keptApart
		}
	}
	return r.Keep(slices.Clip(append(joined, ']')))
}
