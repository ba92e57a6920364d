package protocol

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/braidflow/braid/runtime/wire"
)

// ParseItemID splits the id of a human task into its run and its number there.
func ParseItemID(id string) (run string, number int, ok bool) {
	run, digits, _ := strings.Cut(id, ".")
	number, err := strconv.Atoi(digits)
	return run, number, err == nil && number >= 0
}

// CompareItems orders an inbox: by run, oldest first, and then as the tasks were made.
func CompareItems(a, b wire.Item) int {
	return cmp.Or(strings.Compare(a.Run, b.Run), len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID))
}
