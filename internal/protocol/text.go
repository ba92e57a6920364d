package protocol

import "strings"

// Shorten cuts a text to about a limit, of which tail bytes are its end.
func Shorten(text string, limit, tail int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-tail], "") + "…" + strings.ToValidUTF8(text[len(text)-tail:], "")
}
