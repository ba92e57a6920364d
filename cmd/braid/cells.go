package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/cmd/braid/internal/terminal"
	"github.com/braidflow/braid/runtime/wire"
)

// valueWidth is how much of a value a table shows. Errors are shown whole.
const valueWidth = 80

func clock(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Local().Format(time.DateTime)
}

// elapsed is the time from a start to its end, or until now.
func elapsed(from, to time.Time) string {
	if from.IsZero() {
		return ""
	}
	took := max(0, cmp.Or(to, time.Now()).Sub(from))
	if took > time.Minute {
		return took.Round(time.Second).String()
	}
	return took.Round(time.Millisecond).String()
}

func count(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func value(data wire.JSON) string {
	if string(data) == "null" {
		return ""
	}
	return terminal.Shorten(string(data), valueWidth)
}

func itemOf(node string, item *int) string {
	if item == nil {
		return node
	}
	return fmt.Sprintf("%s[%d]", node, *item)
}

// join leaves out what is empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// labelled puts a label before text, if there is any.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + " " + text
}

// inOrder lists nodes as they became ready, and then the rest.
func inOrder(nodes map[string]wire.Node) []string {
	never := time.Unix(1<<40, 0)
	ready := func(id string) time.Time { return cmp.Or(nodes[id].Queued, nodes[id].Ended, never) }
	return slices.SortedFunc(maps.Keys(nodes), func(a, b string) int {
		return cmp.Or(ready(a).Compare(ready(b)), cmp.Compare(a, b))
	})
}

// remarks says what a node's status does not.
func remarks(node wire.Node) string {
	var parts []string
	if items := node.Items; items != nil {
		parts = append(parts, fmt.Sprintf("%d of %d items", items.Done, items.Total), labelled("failed:", count(items.Failed)))
	}
	if node.Cached {
		parts = append(parts, "from the cache")
	}
	if node.Undone {
		parts = append(parts, "undone")
	}
	if node.Status != wire.Completed {
		parts = append(parts, node.Error)
	}
	return join("; ", append(parts, labelled("child", node.Child))...)
}
