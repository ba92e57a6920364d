// Package names checks the names that users give to flows, nodes and events.
package names

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// MaxIDLength is in characters.
const MaxIDLength = 200

// Suggest returns a clause that offers the candidate nearest to a misspelt word, or lists a few candidates.
func Suggest(word string, candidates []string) string {
	best := ""
	least := max(2, len(word)/3) + 1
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
		//nolint:staticcheck // the dot is one of the characters
		return fmt.Errorf("%.220q is not an id; use 1 to %d letters, digits, _, - and .", id, MaxIDLength)
	}
	return nil
}
