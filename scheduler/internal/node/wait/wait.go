// Package wait is the kind of node that waits for a signal to its run, or for an event.
package wait

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// Kind is what a wait does.
var Kind = &run.Kind{Perform: listen, Explain: explain, CacheKey: cacheKey}

func listen(r *run.Run, s *run.Step) error {
	switch {
	case takeKeptSignal(r, s):
	case r.Node(s).Listen.Event == "":
		AwaitSignal(r, s)
	default:
		place, err := placeOf(r, s)
		if err != nil {
			return fmt.Errorf("match: %w", err)
		}
		r.Ask(intent.Listen{Step: s.Index, Place: place})
	}
	return nil
}

// rounded reads a value as the first edition does, so that an event meets the waits of every version in one place.
func rounded(value any) any {
	switch value.(type) {
	case json.Number, []any, map[string]any:
		if data, err := jsonvalue.Encode(value); err == nil {
			return jsonvalue.Reader(plan.FirstEdition).MustDecode(data)
		}
	}
	return value
}

// Place is where a wait and an event meet. Values are compared as text, so that an id of 3 meets an id of "3".
func Place(flow, event string, fields []string, values []any) string {
	texts := append([]string{flow, event}, fields...)
	for _, value := range values {
		text, err := jsonvalue.Text(rounded(value))
		if value == nil || err != nil {
			text = "\x00"
		}
		texts = append(texts, text)
	}
	return key.Digest(texts...) + "/"
}

// placeOf refuses a null that was not written as one, since it would match every event that lacks the field.
func placeOf(r *run.Run, s *run.Step) (string, error) {
	listen := r.Node(s).Listen
	var values []any
	for i, e := range listen.Values {
		value, err := expression.Eval(e, r.Scope(s))
		if err != nil {
			return "", err
		}
		if value == nil && !e.Fixed() {
			return "", fmt.Errorf("the value for %q is null", listen.Fields[i])
		}
		values = append(values, value)
	}
	return Place(r.Flow, listen.Event, listen.Fields, values), nil
}

func cacheKey(r *run.Run, s *run.Step) (key string, known bool, err error) {
	// A signal is for one run, and only a key can say that another may have it too.
	if r.Node(s).Listen.Signal != "" {
		return "", false, nil
	}
	key, err = placeOf(r, s)
	return key, true, err
}

func explain(r *run.Run, s *run.Step) wire.Wait {
	node := r.Node(s)
	reason, name := "signal", cmp.Or(node.Listen.Signal, node.ID)
	if node.Listen.Signal == "" && node.Listen.Event != "" {
		reason, name = "event", node.Listen.Event
	}
	waits := run.Because(reason, "waits for the %s %q", reason, name)
	waits.On = []string{name}
	return waits
}
