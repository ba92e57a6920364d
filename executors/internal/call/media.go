package call

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"mime"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Media is what a Content-Type says of a body's bytes.
type Media struct{ name, charset string }

// MediaOf reads a Content-Type.
func MediaOf(contentType string) Media {
	name, parameters, _ := mime.ParseMediaType(contentType) // one that cannot be read says nothing
	return Media{name: name, charset: strings.ToLower(parameters["charset"])}
}

var textual = regexp.MustCompile(`^$|^(text|multipart|message)/|` +
	`[/+.-](json|ndjson|jsonl|json-seq|xml|yaml|toml|csv|javascript|graphql|sql|jwt|urlencoded)$|/x-amz-json-`)

// IsText reports whether the type is one of text. With no type, a body is taken for text.
func (m Media) IsText() bool { return textual.MatchString(m.name) }

// IsForm reports whether the type is that of a URL-encoded form.
func (m Media) IsForm() bool { return m.name == "application/x-www-form-urlencoded" }

func (m Media) isUTF8() bool { return m.charset == "" || m.charset == "utf-8" }

// Decode returns text in UTF-8. Any other body stays as it is, whatever charset it claims.
func (m Media) Decode(body []byte) []byte {
	charset, err := htmlindex.Get(m.charset)
	if err != nil || m.isUTF8() || !m.IsText() {
		return body
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(charset.NewDecoder()), body)
	if err != nil {
		return body
	}
	return text
}

// Encode returns the bytes to send for a value's text. Under a binary type, a string of base64 stands for
// its bytes, since that is how a binary response enters a flow.
func Encode(value json.RawMessage, text []byte, headers Headers) ([]byte, error) {
	m := MediaOf(headers.Get(HeaderType))
	if !m.IsText() && bytes.HasPrefix(value, []byte(`"`)) {
		data, err := base64.StdEncoding.Strict().AppendDecode(nil, text)
		// The decoder skips line breaks, which lines of words have, and base64 from a response does not.
		if err == nil && base64.StdEncoding.EncodedLen(len(data)) == len(text) {
			return data, nil
		}
	}
	if m.isUTF8() || !m.IsText() {
		return text, nil
	}
	if m.IsForm() {
		return m.encodeForm(text)
	}
	return m.encodeText(text)
}

func (m Media) encodeText(text []byte) ([]byte, error) {
	charset := m.encoding()
	if charset == nil {
		return nil, Invalid("the charset %.40q is not known", m.charset)
	}
	data, err := charset.NewEncoder().Bytes(text)
	if err != nil {
		return nil, Invalid("the body has a character that the charset %s lacks", m.charset)
	}
	return data, nil
}

// encoding prefers IANA's meaning of a name: browsers take Latin-1 and ASCII for Windows-1252.
func (m Media) encoding() encoding.Encoding {
	if charset, _ := ianaindex.IANA.Encoding(m.charset); charset != nil {
		return charset
	}
	charset, _ := htmlindex.Get(m.charset) // it is nil for an unknown name
	return charset
}

var beyondASCII = regexp.MustCompile(`(%[89A-Fa-f][0-9A-Fa-f]|[^\x00-\x7f])+`)

// encodeForm applies the charset beneath the percent signs. Escapes that are not UTF-8 are in that charset already.
func (m Media) encodeForm(form []byte) (encoded []byte, failure error) {
	encoded = beyondASCII.ReplaceAllFunc(form, func(escaped []byte) []byte {
		text, _ := url.PathUnescape(string(escaped)) // the pattern admits only whole escapes
		if !utf8.ValidString(text) {
			return escaped
		}
		data, err := m.encodeText([]byte(text))
		if err != nil {
			failure = err
		}
		return []byte(url.QueryEscape(string(data)))
	})
	return encoded, failure
}
