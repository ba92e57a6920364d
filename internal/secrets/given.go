package secrets

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/braidflow/braid/runtime/wire"
)

// ofConnections has the names of the secrets in each connection that this process has loaded.
var ofConnections sync.Map

// GiveThrough says that tasks which name a connection are given some secrets.
func GiveThrough(connection string, names []string) { ofConnections.Store(connection, names) }

// givenTo lists the secrets that a task's service or handler has seen.
func givenTo(task *wire.Task) (names []string) {
	var with struct{ Connection string }
	_ = json.Unmarshal(task.With, &with) // parameters of another shape name no connection
	if known, ok := ofConnections.Load(with.Connection); ok {
		names = slices.Clone(known.([]string))
	}
	for _, reference := range task.Secrets {
		names = append(names, reference.Name)
	}
	return names
}
