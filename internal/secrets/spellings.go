package secrets

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// distinctive is the length from which a text is taken to be a secret, and not chance.
const distinctive = 6

// spellingsOf returns the ways in which a value, or the password in it if it is a URL, may be written.
func spellingsOf(value string) (spellings []string) {
	values := []string{value, strings.TrimSpace(value)}
	if address, err := url.Parse(value); err == nil {
		if password, _ := address.User.Password(); len(password) >= distinctive {
			values = append(values, password)
		}
	}
	for _, v := range values {
		spellings = slices.Concat(spellings, []string{v}, inQuotes(v), inURLs(v), inBase64(v))
	}
	slices.Sort(spellings)
	return slices.DeleteFunc(slices.Compact(spellings), func(text string) bool { return strings.TrimSpace(text) == "" })
}

func inQuotes(value string) []string {
	unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	forHTML, _ := json.Marshal(value) // a string always encodes
	plain := unquoted(string(encodePlainly(value)))
	return []string{
		plain,
		strings.ReplaceAll(plain, "/", `\/`),
		unquoted(string(forHTML)),
		unquoted(strconv.Quote(value)),
		unquoted(strconv.QuoteToASCII(value)),
	}
}

func inURLs(value string) []string {
	return []string{
		percentEncode(value),
		url.QueryEscape(value),
		url.PathEscape(value),
		url.User(value).String(),
		(&url.URL{Path: value}).EscapedPath(),
	}
}

// inBase64 returns the digits that a value alone decides, at each of the three alignments that
// it can have within a longer text, such as the "user:password" of basic authentication.
func inBase64(value string) (spellings []string) {
	const tooCommon = 3
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		spellings = append(spellings, encoding.EncodeToString([]byte(value)))
		for shift := range 3 {
			digits := encoding.EncodeToString(append(make([]byte, shift), value...))
			first := (shift*8 + 5) / 6
			end := (shift + len(value)) * 8 / 6
			if end-first > tooCommon {
				spellings = append(spellings, digits[first:end])
			}
		}
	}
	return spellings
}

func percentEncode(value string) string {
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// encodePlainly encodes a string or a decoded value, and leaves <, > and & as they are.
func encodePlainly(value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // such values always encode
	return bytes.TrimSpace(buffer.Bytes())
}
