package compiler

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// Text decodes a file: UTF-8, UTF-16, or XML in the encoding that it declares. Valid UTF-8 is taken
// as that whatever it declares, since editors convert a file and leave its declaration.
func Text(source []byte) (string, error) {
	var decoder transform.Transformer = transform.Nop
	switch declared := declaredEncoding.FindSubmatch(source); {
	case len(source) >= 2 && source[0] != 0 && source[1] == 0:
		decoder = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case len(source) >= 2 && source[0] == 0 && source[1] != 0:
		decoder = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case declared != nil && !utf8.Valid(source) && !bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf")):
		encoding, err := htmlindex.Get(string(declared[1]))
		if err != nil {
			return "", wholeFile("the encoding %.40q is not known; save the file as UTF-8", declared[1])
		}
		decoder = encoding.NewDecoder()
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(decoder), source)
	if err != nil || !utf8.Valid(decoded) {
		return "", wholeFile("the file is not in UTF-8 or UTF-16; save it as UTF-8")
	}
	return strings.ReplaceAll(string(decoded), "\r\n", "\n"), nil
}
