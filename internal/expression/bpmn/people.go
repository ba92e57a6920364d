package bpmn

import (
	"strings"

	"github.com/braidflow/braid/internal/jsonvalue"
)

// formResult turns what was submitted into variables. What a start event's form took in is among them already.
func (c call) formResult() (_ any, err error) {
	vars := c.vars()
	submitted := jsonvalue.Merged(c.output())
	if fixed[bool](c, "atStart") {
		submitted = jsonvalue.Merged(vars)
	}
	for _, preset := range c.members("defaults") {
		if submitted[preset.Name] != nil || vars[preset.Name] != nil {
			continue
		}
		submitted[preset.Name], err = c.eval(preset.Expr)
		if err != nil {
			return nil, err
		}
	}
	changes := jsonvalue.Merged(submitted)
	for _, field := range c.members("readOnly") {
		delete(changes, field.Expr.Text)
	}
	for _, rename := range c.members("renames") {
		delete(changes, rename.Name)
	}
	for _, rename := range c.members("renames") {
		if answer, ok := submitted[rename.Name]; ok {
			changes[rename.Expr.Text] = answer
		}
	}
	return changes, nil
}

// roster lists users or groups. Each entry gives a name, names with commas, or a list.
func (c call) roster() (any, error) {
	names := []any{}
	for _, entry := range c.members("entries") {
		result, err := c.eval(entry.Expr)
		if err != nil {
			return nil, err
		}
		switch result := result.(type) {
		case []any:
			names = append(names, result...)
		case string:
			for name := range strings.SplitSeq(result, ",") {
				names = append(names, strings.TrimSpace(name))
			}
		default:
			names = append(names, result)
		}
	}
	return names, nil
}

// caption is text for people. If its template cannot be worked out, it is shown as it was written.
func (c call) caption() (any, error) {
	if text, err := c.text("template"); err == nil {
		return text, nil
	}
	return c.value("written")
}
