package definitions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// A Fault is one thing wrong with a file. Lines and columns count from 1.
type Fault struct {
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	// Node is the id of the node or element that the fault is in, if any.
	Node string `json:"node,omitempty"`
}

// Faults is the error of a file that cannot be deployed.
type Faults []Fault

func (f Faults) Error() string {
	lines := make([]string, len(f))
	for i, fault := range f {
		lines[i] = fmt.Sprintf("%d:%d: %s", fault.Line, fault.Column, fault.Message)
	}
	return strings.Join(lines, "\n")
}

// Err returns the faults in file order, or nil if there are none.
func (f Faults) Err() error {
	if len(f) == 0 {
		return nil
	}
	slices.SortStableFunc(f, func(a, b Fault) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return slices.Compact(f)
}

// Suggest returns a clause that offers the candidate nearest to a misspelt word, or lists a few candidates.
func Suggest(word string, candidates []string) string {
	best, least := "", max(2, len(word)/3)+1
	for _, candidate := range candidates {
		if len(word) > MaxIDLength || max(len(word)-len(candidate), len(candidate)-len(word)) >= least {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(candidates) > 0 && len(candidates) <= 20:
		return "; use one of: " + strings.Join(candidates, ", ")
	}
	return ""
}

// CheckID refuses what cannot be the id of a flow or a node.
func CheckID(id string) error {
	illegal := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("_-.", r)
	}
	if strings.Trim(id, ".") == "" || utf8.RuneCountInString(id) > MaxIDLength || strings.ContainsFunc(id, illegal) {
		return fmt.Errorf("%.220q is not an id; use 1 to %d letters, digits, _, - and .", id, MaxIDLength) //nolint:staticcheck // the dot is one of the characters
	}
	return nil
}
