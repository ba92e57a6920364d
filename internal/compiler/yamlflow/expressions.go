package yamlflow

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/expression/native"
)

// maxScanned keeps a flow's size from growing as its nodes times the expressions that see them all.
const maxScanned = 5_000_000

// A place says what the expressions written there can see.
type place struct {
	names []string
	// node limits nodes.ID to its ancestors, and with self, to itself too.
	node    *plan.Node
	self    bool
	secrets bool
}

func (pl place) plus(names ...string) place {
	pl.names = slices.Concat(pl.names, names)
	return pl
}

// A reference is an expression whose node ids are checked once the graph is known.
type reference struct {
	at     *yaml.Node
	within string
	place  place
	code   *plan.Expr
	uses   []native.Use
}

var secretPattern = regexp.MustCompile(`^secrets\.(\w+)$`)

func (p *parser) compile(at *yaml.Node, pl place, source string) (*plan.Expr, error) {
	const secretRule = "a secret can only be written as ${secrets.NAME}, in the ref or with of a node that a worker runs"
	if secret := secretPattern.FindStringSubmatch(source); secret != nil && pl.secrets {
		return &plan.Expr{Op: plan.Secret, Text: secret[1]}, nil
	}
	if len(p.references) >= definitions.MaxExpressions {
		return nil, fmt.Errorf("a flow has at most %d expressions; move some nodes into child flows", definitions.MaxExpressions)
	}
	code := native.Code(p.flow.Edition, source)
	program, err := native.Compile(code)
	if err != nil {
		if hint := p.bracketHint(source); hint != "" {
			return nil, errors.New(hint)
		}
		return nil, fmt.Errorf("in ${%.200s}: %w", source, err)
	}
	if slices.ContainsFunc(program.Uses, func(use native.Use) bool { return use.Root == "secrets" }) {
		return nil, errors.New(secretRule)
	}
	p.references = append(p.references, reference{at, p.within, pl, code, program.Uses})
	return code, nil
}

var (
	dottedNodePattern = regexp.MustCompile(`\b(nodes|errors)\.([\pL\pN_.-]+)`)
	identifierPattern = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
)

// bracketHint spots nodes.a-b, which reads as a subtraction, where "a-b" is a node.
func (p *parser) bracketHint(source string) string {
	for _, match := range dottedNodePattern.FindAllStringSubmatch(source, -1) {
		for id := match[2]; id != ""; id = id[:max(strings.LastIndexAny(id, ".-"), 0)] {
			if p.flow.Node(id) != nil && !identifierPattern.MatchString(id) {
				return fmt.Sprintf("the id %q is not an identifier; write %s[%q]", id, match[1], id)
			}
		}
	}
	return ""
}

func (p *parser) template(node *yaml.Node, pl place) *plan.Expr {
	template, err := native.ParseTemplate(p.text(node), func(source string) (*plan.Expr, error) {
		return p.compile(node, pl, source)
	})
	if !p.check(node, err) {
		return &plan.Expr{Op: plan.Template, Args: []plan.Arg{{Expr: native.Code(p.flow.Edition, "null")}}}
	}
	return template
}

// value reads data with ${…} in its strings. What has none is folded into a constant.
func (p *parser) value(node *yaml.Node, pl place) *plan.Expr {
	switch {
	case node == nil:
		return nil
	case !hasCode(node):
		return expression.Constant(p.data(node))
	case node.Kind == yaml.MappingNode:
		object := plan.ObjectOf()
		for _, entry := range p.pairs(node, "the value") {
			object.Args = append(object.Args, plan.Arg{Name: entry.key.Value, Expr: p.value(entry.value, pl)})
		}
		return object
	case node.Kind == yaml.SequenceNode:
		array := plan.ArrayOf()
		for _, element := range node.Content {
			array.Args = append(array.Args, plan.Arg{Expr: p.value(element, pl)})
		}
		return array
	}
	return p.template(node, pl)
}

func hasCode(node *yaml.Node) bool {
	return !isLiteral(node) || slices.ContainsFunc(node.Content, hasCode)
}

func constantOf(fixed *plan.Expr) any {
	value, _ := expression.Eval(fixed, nil) // constants cannot fail
	return value
}

// bare reads an expression that may be written with or without ${}.
func (p *parser) bare(node *yaml.Node, pl place) *plan.Expr {
	if node == nil {
		return nil
	}
	if _, isText := scalar(node).(string); node.Kind != yaml.ScalarNode || !isText {
		return p.value(node, pl)
	}
	source := strings.TrimSpace(node.Value)
	if strings.HasPrefix(source, "${") {
		trimmed := *node
		trimmed.Value = source
		template := p.template(&trimmed, pl)
		if len(template.Args) != 1 {
			p.fault(node, "put the whole expression inside one ${…}, or leave the ${} out")
		}
		return template
	}
	code, err := p.compile(node, pl, source)
	p.check(node, err)
	return code
}

func (p *parser) condition(node *yaml.Node, pl place) *plan.Expr {
	condition := p.bare(node, pl)
	if condition.Fixed() {
		_, err := expression.Holds(condition, nil)
		p.check(node, err)
	}
	return condition
}

// key reads what groups runs or events. Text that begins like an expression is one,
// since a constant "event.id" would silently put everything in one group.
func (p *parser) key(node *yaml.Node, pl place) *plan.Expr {
	if node == nil {
		return nil
	}
	root, _, _ := strings.Cut(strings.ReplaceAll(node.Value, "[", "."), ".")
	if slices.Contains(pl.names, root) && !strings.Contains(node.Value, "${") {
		return p.bare(node, pl)
	}
	return p.value(node, pl)
}

func (p *parser) checkReferences(ancestry *ancestry) {
	for _, ref := range p.references {
		p.within = ref.within
		for _, use := range ref.uses {
			if problem := p.checkUse(ref, use, ancestry); problem != "" {
				if hint := p.bracketHint(ref.code.Text); hint != "" {
					problem = hint
				}
				p.fault(ref.at, "%s", problem)
			}
		}
	}
	p.within = ""
}

func (p *parser) checkUse(ref reference, use native.Use, ancestry *ancestry) (problem string) {
	user := ref.place.node
	used := p.flow.Node(use.Member)
	switch {
	case (use.Root == "pass" || use.Root == "previous") && user != nil:
		if user.Loop == nil && user.Undoes == nil {
			return fmt.Sprintf("%q is only set inside a repeat", use.Root)
		}
	case !slices.Contains(ref.place.names, use.Root):
		if p.flow.Node(use.Root) != nil && slices.Contains(ref.place.names, "nodes") {
			return fmt.Sprintf("unknown name %q; did you mean nodes.%s?", use.Root, use.Root)
		}
		return fmt.Sprintf("unknown name %q%s", use.Root, p.suggest(use.Root, ref.place.names))
	case use.Root == "run" && !slices.Contains([]string{"", "id", "key", "flow", "version", "initiator"}, use.Member):
		return fmt.Sprintf("run has no field %q; use id, key, flow, version or initiator", use.Member)
	case !native.ByNode(use.Root):
	case use.Member == "" && ref.code.Visible != nil:
	case use.Member == "":
		p.scanned += len(p.flow.Nodes)
		if p.scanned > maxScanned {
			return fmt.Sprintf("too many expressions of this large flow use all of %q; "+
				"name the nodes that each needs, as in %[1]s.ID", use.Root)
		}
		for _, node := range p.flow.Nodes {
			if node.Undoes == nil && ancestry.sees(ref.place, node) {
				ref.code.Visible = append(ref.code.Visible, node.ID)
			}
		}
	case used == nil:
		return fmt.Sprintf("there is no node %q%s", use.Member, p.suggest(use.Member, p.nodeIDs()))
	case ancestry.sees(ref.place, used):
	case used == user.Loop:
		return fmt.Sprintf(`%q is not an ancestor of %q; its output in the last pass is "previous"`, used.ID, user.ID)
	default:
		return fmt.Sprintf("%q is not an ancestor of %q, so it may not have run; add it to needs", used.ID, user.ID)
	}
	return ""
}

func (p *parser) nodeIDs() []string {
	if len(p.faults) >= maxFaults {
		return nil
	}
	ids := make([]string, len(p.flow.Nodes))
	for i, node := range p.flow.Nodes {
		ids[i] = node.ID
	}
	return ids
}
