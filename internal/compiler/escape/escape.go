// Package escape works out where each value of a template stands, so that none can leave its place in a run.
package escape

import (
	"errors"
	"regexp"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
)

// AsURL makes each value stay within the part of the URL where it stands.
// One at the very start is the author's choice of a variable URL, and is not escaped.
func AsURL(template *plan.Expr) error { return afterURL("", template.Args) }

// AsPath is AsURL for a template that is relative to a base, unless it names a scheme itself.
func AsPath(template *plan.Expr) error {
	if schemePattern.MatchString(textAt(template.Args, 0)) {
		return AsURL(template)
	}
	return afterURL("http://x/", template.Args)
}

var schemePattern = regexp.MustCompile(`^[^/?#]*://`)

// textAt returns a part if it is literal text.
func textAt(parts []plan.Arg, index int) string {
	if index < len(parts) && parts[index].Expr.Is(plan.Text) {
		return parts[index].Expr.Text
	}
	return ""
}

// afterURL keeps in before the URL so far, with a letter for each value.
func afterURL(before string, parts []plan.Arg) error {
	for i := range parts {
		part := &parts[i]
		text := textAt(parts, i)
		next := textAt(parts, i+1)
		switch {
		case text != "":
			before += text
		case before == "" && strings.HasPrefix(next, "://"):
			part.Escape = plan.URLHost
			before = "http"
		case before == "":
			before = "http://x"
		default:
			part.Escape = placeInURL(before, part.Expr, next)
			if part.Escape == "" {
				return errors.New(`a value directly after the host could change the host; put "/" before it`)
			}
			before += "x"
		}
	}
	return nil
}

func placeInURL(before string, part *plan.Expr, next string) plan.Escape {
	_, afterScheme, _ := strings.Cut(before, "://")
	beginsLabel := strings.HasSuffix(afterScheme, ".") || strings.HasSuffix(afterScheme, "@")
	hostGoesOn := next != "" && !strings.ContainsAny(next[:1], "/?#:")
	switch {
	case strings.ContainsAny(before, "?#"):
		return plan.URLQuery
	case strings.Contains(afterScheme, "/"):
		return plan.URLSegment
	case strings.HasSuffix(afterScheme, ":"):
		return plan.URLPort
	case afterScheme == "", part.Is(plan.Secret), beginsLabel, hostGoesOn:
		return plan.URLHost
	}
	return ""
}

// AsSubject keeps each value within one word of a subject, unless it is the whole subject.
func AsSubject(template *plan.Expr) { escapeAll(template, plan.SubjectWord) }

// AsForm keeps each value within one name or value of a URL-encoded form.
func AsForm(template *plan.Expr) { escapeAll(template, plan.URLQuery) }

func escapeAll(template *plan.Expr, place plan.Escape) {
	for i, part := range template.Args {
		if part.Expr.Is(plan.Code) {
			template.Args[i].Escape = place
		}
	}
}

// AsJSON keeps each value within its string, or makes it one JSON value.
func AsJSON(template *plan.Expr) {
	for i, place := range placesInJSON(template) {
		if template.Args[i].Expr.Is(plan.Code) {
			template.Args[i].Escape = place
		}
	}
}

// JSONSample is a template's text with a stand-in for each value. If it is JSON, so is all that AsJSON lets through.
func JSONSample(template *plan.Expr) string {
	var sample strings.Builder
	for i, place := range placesInJSON(template) {
		switch part := template.Args[i].Expr; {
		case part.Is(plan.Text):
			sample.WriteString(part.Text)
		case place == plan.JSONString:
			sample.WriteString("x")
		default:
			sample.WriteString("null")
		}
	}
	return sample.String()
}

// placesInJSON says for each part of a template whether it ends inside a string.
func placesInJSON(template *plan.Expr) []plan.Escape {
	places := make([]plan.Escape, len(template.Args))
	var inString, escaped bool
	for i := range places {
		for _, r := range textAt(template.Args, i) {
			inString = inString != (r == '"' && !escaped)
			escaped = r == '\\' && !escaped
		}
		places[i] = plan.JSONValue
		if inString {
			places[i] = plan.JSONString
		}
	}
	return places
}
