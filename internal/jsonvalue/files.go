package jsonvalue

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"regexp"
)

var (
	// The quotes may be escaped, as they are in JSON that was put into a string. Go's decoders ignore a name's case.
	fileMember  = regexp.MustCompile(`\$(?i:file)\\*"(?:\s|\\+[nrt])*:(?:\s|\\+[nrt])*\\*"([A-Z2-7]{26})`)
	asciiEscape = regexp.MustCompile(`\\+u00[2-7][0-9a-fA-F]`)
)

// FileIDs finds the files that some bytes may refer to. They need not be JSON, only hold some.
func FileIDs(data []byte) (ids []string) {
	if bytes.Contains(data, []byte(`\u00`)) {
		data = asciiEscape.ReplaceAllFunc(data, func(escape []byte) []byte {
			char, _ := hex.DecodeString(string(escape[len(escape)-2:]))
			return char
		})
	}
	for _, match := range fileMember.FindAllSubmatch(data, -1) {
		ids = append(ids, string(match[1]))
	}
	return ids
}

// AppendFileID writes an id so that FileIDs finds it.
func AppendFileID(data []byte, id string) []byte { return fmt.Appendf(data, `"$file":%q`, id) }
