package names

import (
	"fmt"
	"strings"
	"unicode"
)

const maxEventName = 255

// CheckEventName refuses what cannot be an event's name or, with wildcards allowed, a pattern of names.
func CheckEventName(name string, wildcards bool) error {
	words := strings.Split(name, ".")
	for i, word := range words {
		wildcard := word == "*" || word == ">" && i == len(words)-1
		illegal := strings.ContainsFunc(word, func(r rune) bool {
			return unicode.IsSpace(r) || unicode.IsControl(r) || r == '*' || r == '>'
		})
		if len(name) > maxEventName || word == "" || illegal && (!wildcard || !wildcards) {
			return fmt.Errorf("%.300q is not an event name; use up to %d bytes of words joined by dots, like customers.changed",
				name, maxEventName)
		}
	}
	return nil
}

// EventMatches reports whether a name fits a pattern with NATS wildcards.
func EventMatches(pattern, name string) bool {
	for {
		want, patternRest, patternGoesOn := strings.Cut(pattern, ".")
		got, nameRest, nameGoesOn := strings.Cut(name, ".")
		switch {
		case want == ">":
			return true
		case want != "*" && want != got, patternGoesOn != nameGoesOn:
			return false
		case !nameGoesOn:
			return true
		}
		pattern, name = patternRest, nameRest
	}
}
