package native

import (
	"errors"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/file"
)

// plain drops the drawing of the source from expr's errors, and the names of Go's types.
func (d *dialect) plain(err error) error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return errors.New(d.reword(located.Message))
	}
	return err
}

// A flow can read an error's text, so the words of version 1 stay as they are.
var jsonWords = strings.NewReplacer(
	"map[string]interface {}", "object",
	"[]interface {}", "array",
	"<nil>", "null",
	"float64", "number",
	"interface conversion: interface {} is", "a value is",
)

var typeWords = strings.NewReplacer(
	"json.Number", "number", "[]string", "array", "[]int", "array",
	"*time.Location", "time zone", "time.Time", "time", "time.Duration", "duration",
	"a value is nil", "a value is null", "runtime error: ", "",
)

// rewordings apply to the messages of expr and of Go that speak of their own workings. The first that matches is used.
var rewordings = []struct {
	pattern *regexp.Regexp
	words   string
}{
	{
		regexp.MustCompile(`^reflect.Value.MapIndex: value of type (.+) is not assignable.*`),
		"an object's fields are named by strings, not by a value of type $1; use string(…) or values(…)",
	},
	{
		regexp.MustCompile(`^cannot fetch (.*) from null$`),
		`null has no field or element "$1"; use ?. where a value may be missing`,
	},
	{regexp.MustCompile(`^cannot fetch (.*) from (.+)$`), `a value of type $2 has no field or element "$1"`},
	{regexp.MustCompile(`^reflect: Call using (.+) as type (.+)$`), "expected a value of type $2, not $1"},
	{regexp.MustCompile(`^a value is (.+), not (.+)$`), "expected a value of type $2, not $1"},
	{regexp.MustCompile(`^invalid operation: int\(null\)$`), "expected a whole number, not null"},
	{regexp.MustCompile(`^invalid operation: cannot call .*`), "the value has no method of that name"},
	{regexp.MustCompile(`^reflect.* on zero Value$`), "a value is null where one is needed"},
	{
		regexp.MustCompile(`^(reflect|invalid memory address|hash of unhashable).*`),
		"a value has the wrong type for what is done with it",
	},
}

func inUsersTerms(message string) string {
	message = typeWords.Replace(jsonWords.Replace(message))
	for _, each := range rewordings {
		if each.pattern.MatchString(message) {
			return each.pattern.ReplaceAllString(message, each.words)
		}
	}
	return message
}
