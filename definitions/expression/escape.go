package expression

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// EscapeAsURL makes each expression of a template stay within the part of the URL where it stands.
// An expression at the very start is the author's choice of a variable URL, and is not escaped.
func (t *Template) EscapeAsURL() error { return t.escapeAfter("") }

// EscapeAsPath is EscapeAsURL for a template that is relative to a base, unless it names a scheme itself.
func (t *Template) EscapeAsPath() error {
	if len(t.Parts) > 0 && schemePattern.MatchString(t.Parts[0].Text) {
		return t.EscapeAsURL()
	}
	return t.escapeAfter("http://x/")
}

var schemePattern = regexp.MustCompile(`^[^/?#]*://`)

// escapeAfter keeps in before the URL so far, with a letter for each value.
func (t *Template) escapeAfter(before string) error {
	for i := range t.Parts {
		part := &t.Parts[i]
		if part.Text != "" {
			before += part.Text
			continue
		}
		if before == "" {
			before = "http://x"
			if len(t.Parts) > 1 && strings.HasPrefix(t.Parts[1].Text, "://") {
				before, part.Escape = "http", escapeHost
			}
			continue
		}
		_, afterScheme, _ := strings.Cut(before, "://")
		switch {
		case strings.ContainsAny(before, "?#"):
			part.Escape = escapeQuery
		case strings.Contains(afterScheme, "/"):
			part.Escape = escapeSegment
		case afterScheme == "":
			part.Escape = escapeHost
		case strings.HasSuffix(afterScheme, ":"):
			part.Escape = escapePort
		case part.Secret != "" || strings.HasSuffix(afterScheme, ".") || strings.HasSuffix(afterScheme, "@") || t.hostGoesOn(i+1):
			part.Escape = escapeHost
		default:
			return errors.New(`a value directly after the host could change the host; put "/" before it`)
		}
		before += "x"
	}
	return nil
}

func (t *Template) hostGoesOn(next int) bool {
	return next < len(t.Parts) && t.Parts[next].Text != "" && !strings.ContainsAny(t.Parts[next].Text[:1], "/?#:")
}

func escapeQuery(value string) (string, error) {
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), nil
}

func escapeSegment(value string) (string, error) {
	// Servers resolve these away even when they are percent-encoded.
	if value == "" || value == "." || value == ".." {
		return "", fmt.Errorf("the value %q would change the URL's path", value)
	}
	return escapeQuery(value)
}

var (
	escapeHost = only(regexp.MustCompile(`^([\pL\pN._-]+|\[[0-9a-fA-F:.]+\])(:\d+)?$`), "host")
	escapePort = only(regexp.MustCompile(`^\d+$`), "port")
)

func only(pattern *regexp.Regexp, what string) func(string) (string, error) {
	return func(value string) (string, error) {
		if !pattern.MatchString(value) {
			return "", fmt.Errorf("%s cannot be a URL's %s", Describe(value), what)
		}
		return value, nil
	}
}

// EscapeAsSubject keeps each value within one token of a subject, unless it is the whole subject.
func (t *Template) EscapeAsSubject() {
	for i := range t.Parts {
		t.Parts[i].Escape = escapeToken
	}
}

func escapeToken(value string) (string, error) {
	if value == "" {
		return "", errors.New("an empty value cannot be part of a subject")
	}
	var token strings.Builder
	for _, b := range []byte(value) {
		if b <= ' ' || b == unicode.MaxASCII || strings.IndexByte(".*>%", b) >= 0 {
			fmt.Fprintf(&token, "%%%02X", b)
		} else {
			token.WriteByte(b)
		}
	}
	return token.String(), nil
}
