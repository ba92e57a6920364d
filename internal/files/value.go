package files

import (
	"encoding/json"

	"github.com/braidflow/braid/runtime/wire"
)

// FromValue returns the file that a value stands for: an object, decoded or as wire.JSON, whose "$file" is text.
// A member of the wrong type is left empty, for Open to refuse.
func FromValue(value any) (file wire.File, ok bool) {
	switch value := value.(type) {
	case wire.File:
		return value, true
	case wire.JSON:
		_ = json.Unmarshal(value, &file) // what is no object leaves the ID empty
		return file, file.ID != ""
	case map[string]any:
		if _, ok := value["$file"].(string); ok {
			encoded, _ := json.Marshal(value) // what cannot be encoded is no file
			return FromValue(wire.JSON(encoded))
		}
	}
	return file, false
}
