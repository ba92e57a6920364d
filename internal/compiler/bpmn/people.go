package bpmn

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression/juel"
)

var (
	// listEntry matches up to a comma that is outside any expression.
	listEntry = regexp.MustCompile(`(?:[$#]\{[^}]*\}|[^,])+`)
	typedName = regexp.MustCompile(`(?s)^(user|group)\s*\((.*)\)$`)
)

// roster lists users or groups. Each entry gives a name, names with commas, or a list.
func roster(entries []*plan.Expr) *plan.Expr {
	return call("roster", args{"entries": plan.ArrayOf(entries...)})
}

func (c *compiler) readUserTask(sh *shape) {
	assignee := sh.vendor("assignee")
	if performer := sh.child("humanPerformer"); performer != nil {
		assignee = cmp.Or(assignee, c.resource(performer))
		if typed := typedName.FindStringSubmatch(assignee); typed != nil {
			assignee = strings.TrimSpace(typed[2])
		}
	}
	candidates := map[string][]*plan.Expr{}
	list := func(at *element, kind, text string) {
		for _, entry := range listEntry.FindAllString(text, -1) {
			kind := kind // a typed entry changes it only for itself
			entry := strings.TrimSpace(entry)
			if typed := typedName.FindStringSubmatch(entry); typed != nil {
				kind = typed[1]
				entry = strings.TrimSpace(typed[2])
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
		data.members = []plan.Arg{{Name: "formKey", Expr: caption(key)}}
	}
	with := []plan.Arg{
		{Name: "assignee", Expr: c.assignee(sh, assignee)},
		{Name: "users", Expr: roster(candidates["user"])},
		{Name: "groups", Expr: roster(candidates["group"])},
		{Name: "data", Expr: data.ofVariables(sh.collections)},
	}
	if due := sh.vendor("dueDate"); due != "" {
		with = append(with, plan.Arg{Name: "due", Expr: c.readDue(sh.element, due)})
	}
	node := sh.node
	if hasExpression(node.Name + node.Description) {
		with = append(with,
			plan.Arg{Name: "name", Expr: caption(node.Name)},
			plan.Arg{Name: "description", Expr: caption(node.Description)},
		)
	}
	node.Kind = plan.Human
	node.With = plan.ObjectOf(with...)
	node.Prefilled = true
	if form := c.readForm(sh.element); form != nil {
		node.Fields = form.fields
		node.Result = form.result(false)
	}
}

// assignee also reads the word that Flowable's and Activiti's modellers write for whoever started the run.
func (c *compiler) assignee(sh *shape, text string) *plan.Expr {
	if text != "$INITIATOR" {
		return c.template(sh.element, text)
	}
	return call("initiator", nil)
}

func (c *compiler) resource(role *element) string {
	reference := role.child("resourceRef").content()
	assigned := role.child("resourceAssignmentExpression").child("formalExpression", "expression").content()
	return cmp.Or(assigned, c.lookUp(reference, "resource").attr("name"), localID(reference))
}

// caption is text for people. If its expressions cannot be worked out, it is shown as it was written.
func caption(text string) *plan.Expr {
	template, err := juel.Template(text, false)
	if err != nil {
		return plan.Literal(text)
	}
	return call("caption", args{"template": template, "written": plan.Literal(text)})
}
