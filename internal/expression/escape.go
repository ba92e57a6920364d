package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
)

var (
	hostPattern = regexp.MustCompile(`^([\pL\pN._-]+|\[[0-9a-fA-F:.]+\])(:\d+)?$`)
	portPattern = regexp.MustCompile(`^\d+$`)
)

// escape makes a value safe for its place in a text, or refuses it.
func escape(place plan.Escape, text string) (string, error) {
	switch place {
	case "":
		return text, nil
	case plan.URLHost:
		return only(hostPattern, "host", text)
	case plan.URLPort:
		return only(portPattern, "port", text)
	case plan.URLSegment:
		return escapeSegment(text)
	case plan.URLQuery:
		return escapeQuery(text), nil
	case plan.SubjectWord:
		return escapeWord(text)
	case plan.JSONString:
		quoted := quote(text)
		return quoted[1 : len(quoted)-1], nil
	case plan.JSONValue:
		return asJSONValue(text), nil
	}
	return "", fmt.Errorf("this release cannot escape a value as %q", place)
}

func only(pattern *regexp.Regexp, what, text string) (string, error) {
	if !pattern.MatchString(text) {
		return "", fmt.Errorf("%s cannot be a URL's %s", jsonvalue.Describe(text), what)
	}
	return text, nil
}

func escapeQuery(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func escapeSegment(text string) (string, error) {
	// Servers resolve these away even when they are percent-encoded.
	if text == "" || text == "." || text == ".." {
		return "", fmt.Errorf("the value %q would change the URL's path", text)
	}
	return escapeQuery(text), nil
}

func escapeWord(text string) (string, error) {
	if text == "" {
		return "", errors.New("an empty value cannot be part of a subject")
	}
	var word strings.Builder
	for _, b := range []byte(text) {
		if b <= ' ' || b == unicode.MaxASCII || strings.IndexByte(".*>%", b) >= 0 {
			fmt.Fprintf(&word, "%%%02X", b)
		} else {
			word.WriteByte(b)
		}
	}
	return word.String(), nil
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // any string can be
	return string(quoted)
}

func asJSONValue(text string) string {
	switch {
	case text == "":
		return "null"
	case json.Valid([]byte(text)):
		return text
	}
	return quote(text)
}
