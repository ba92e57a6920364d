package secrets

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	stringPattern = `"(?:[^"\\]|\\.)*"`
	scalarPattern = stringPattern + `|-?\d[\d.eE+-]*`
	// filePattern matches an object of five scalars that are named as a file's are.
	filePattern = `\{(?:\s*"(?:\$file|name|type|size|sha256)"\s*:\s*(?:` + scalarPattern + `)\s*,?){5}\}`
)

var (
	// jsonString takes in the colon that makes a string a key.
	jsonString   = regexp.MustCompile(stringPattern + `(?:\s*:)?`)
	fileOrString = regexp.MustCompile(filePattern + "|" + jsonString.String())
	checksum     = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// mayHold is a quick look. An escape or an entity can hide any spelling.
func mayHold(data []byte, spellings []string) bool {
	occurs := func(text string) bool { return bytes.Contains(data, []byte(text)) }
	return len(spellings) > 0 && (occurs(`\`) || occurs("&") || slices.ContainsFunc(spellings, occurs))
}

// maskJSON leaves keys, numbers and files alone, so that data keeps its shape and a file still opens.
func maskJSON(data []byte, spellings []string) []byte {
	if !mayHold(data, spellings) {
		return data
	}
	return fileOrString.ReplaceAllFunc(data, func(value []byte) []byte {
		if isFile(value) {
			return value
		}
		return jsonString.ReplaceAllFunc(value, func(quoted []byte) []byte { return maskString(quoted, spellings) })
	})
}

func isFile(value []byte) bool {
	var file wire.File
	return value[0] == '{' && json.Unmarshal(value, &file) == nil &&
		protocol.IsFileID(file.ID) && checksum.MatchString(file.SHA256)
}

func maskString(quoted []byte, spellings []string) []byte {
	var text string
	if isKey := json.Unmarshal(quoted, &text) != nil; isKey {
		return quoted
	}
	if redacted := mask(text, spellings); redacted != text {
		return encodePlainly(redacted)
	}
	return quoted
}
