package bpmn

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/bpmn/internal/el"
	"github.com/braidflow/braid/definitions/expression"
)

var (
	// listEntry matches up to a comma that is outside any expression.
	listEntry = regexp.MustCompile(`(?:[$#]\{[^}]*\}|[^,])+`)
	typedName = regexp.MustCompile(`(?s)^(user|group)\s*\((.*)\)$`)
)

// A roster lists users or groups. Each entry gives a name, names with commas, or a list.
type roster []expression.Expr

func (r roster) Eval(scope expression.Scope) (any, error) {
	names := []any{}
	for _, entry := range r {
		value, err := entry.Eval(scope)
		if err != nil {
			return nil, err
		}
		switch value := value.(type) {
		case []any:
			names = append(names, value...)
		case string:
			for name := range strings.SplitSeq(value, ",") {
				names = append(names, strings.TrimSpace(name))
			}
		default:
			names = append(names, value)
		}
	}
	return names, nil
}

func (c *compiler) readUserTask(sh *shape) {
	assignee := sh.vendor("assignee")
	if performer := sh.child("humanPerformer"); performer != nil {
		assignee = cmp.Or(assignee, c.resource(performer))
		if typed := typedName.FindStringSubmatch(assignee); typed != nil {
			assignee = strings.TrimSpace(typed[2])
		}
	}
	candidates := map[string]roster{}
	list := func(at *element, kind, text string) {
		for _, entry := range listEntry.FindAllString(text, -1) {
			kind, entry := kind, strings.TrimSpace(entry)
			if typed := typedName.FindStringSubmatch(entry); typed != nil {
				kind, entry = typed[1], strings.TrimSpace(typed[2])
			}
			candidates[kind] = append(candidates[kind], c.template(at, entry))
		}
	}
	list(sh.element, "user", sh.vendor("candidateUsers"))
	list(sh.element, "group", sh.vendor("candidateGroups"))
	for _, owner := range sh.all("potentialOwner") {
		list(owner, "group", c.resource(owner))
	}

	data := mapping{all: true}
	if key := sh.vendor("formKey"); key != "" {
		data.members = expression.Object{{Key: "formKey", Value: caption(key)}}
	}
	with := expression.Object{
		{Key: "assignee", Value: c.assignee(sh, assignee)},
		{Key: "users", Value: candidates["user"]},
		{Key: "groups", Value: candidates["group"]},
		{Key: "data", Value: data.ofVariables(sh.collections)},
	}
	if due := sh.vendor("dueDate"); due != "" {
		with = append(with, expression.Member{Key: "due", Value: c.readDue(sh.element, due)})
	}
	node := sh.node
	if hasExpression(node.Name + node.Description) {
		with = append(with, expression.Member{Key: "name", Value: caption(node.Name)}, expression.Member{Key: "description", Value: caption(node.Description)})
	}
	node.Kind, node.With = definitions.Human, with
	if form := c.readForm(sh.element); form != nil {
		node.Form, node.Result = form.fields, form.result(false)
	}
}

// assignee also reads the word that Flowable's and Activiti's modellers write for whoever started the run.
func (c *compiler) assignee(sh *shape, text string) expression.Expr {
	if text != "$INITIATOR" {
		return c.template(sh.element, text)
	}
	return expression.Func(func(scope expression.Scope) (any, error) { return asObject(scope.Value("run"))["initiator"], nil })
}

func (c *compiler) resource(role *element) string {
	reference := role.child("resourceRef").content()
	assigned := role.child("resourceAssignmentExpression").child("formalExpression", "expression").content()
	return cmp.Or(assigned, c.lookUp(reference, "resource").attr("name"), localID(reference))
}

// caption is text for people. If its expressions cannot be worked out, it is shown as it was written.
func caption(text string) expression.Expr {
	template, err := el.Template(text, false)
	return expression.Func(func(scope expression.Scope) (any, error) {
		if err == nil {
			if written, err := expression.EvalText(template, scope); err == nil {
				return written, nil
			}
		}
		return text, nil
	})
}
