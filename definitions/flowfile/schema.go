package flowfile

import _ "embed"

//go:embed schema.json
var schema string

// Schema returns the JSON Schema of flow files, from which editors offer completion and help.
// It knows the keys and their types; only Parse checks the graph and the expressions.
func Schema() []byte { return []byte(schema) }
