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
	jsonScalar   = regexp.MustCompile(scalarPattern)
	fileOrScalar = regexp.MustCompile(filePattern + "|" + scalarPattern)
	checksum     = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

func maskJSON(output []byte, spellings []string) []byte {
	if len(spellings) == 0 {
		return output
	}
	occurs := func(text string) bool { return bytes.Contains(output, []byte(text)) }
	// An escape can hide any spelling.
	if !occurs(`\`) && !slices.ContainsFunc(spellings, occurs) {
		return output
	}
	if !occurs(`"$file"`) {
		return maskScalars(output, spellings)
	}
	return fileOrScalar.ReplaceAllFunc(output, func(value []byte) []byte {
		if isFile(value) {
			return value
		}
		return maskScalars(value, spellings)
	})
}

func isFile(value []byte) bool {
	var file wire.File
	return value[0] == '{' && json.Unmarshal(value, &file) == nil &&
		protocol.IsFileID(file.ID) && checksum.MatchString(file.SHA256)
}

func maskScalars(output []byte, spellings []string) []byte {
	return jsonScalar.ReplaceAllFunc(output, func(scalar []byte) []byte {
		text := string(scalar)
		if scalar[0] == '"' {
			_ = json.Unmarshal(scalar, &text) // what is no valid string is searched as it stands
		}
		if redacted := mask(text, spellings); redacted != text {
			return encodePlainly(redacted)
		}
		return scalar
	})
}
