package secrets

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/braidflow/braid/runtime/wire"
)

var errMisplaced = errors.New("the task has no reference where it is marked")

// Fill replaces the references that the flow's author wrote in a task with their values, and clears task.Secrets.
// Data that only looks like a reference stays as it is. After an error the task is unchanged,
// and another attempt can help only if the error is ErrMissing.
func Fill(task *wire.Task) error {
	if len(task.Secrets) == 0 {
		return nil
	}
	var with any
	if len(task.With) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(task.With))
		decoder.UseNumber()
		if err := decoder.Decode(&with); err != nil {
			return fmt.Errorf("the task's parameters: %w", err)
		}
	}
	parts := map[string]any{"ref": task.Ref, "with": with}
	// Filling from the end keeps the earlier offsets right.
	lastFirst := func(a, b wire.Secret) int { return b.Offset - a.Offset }
	for _, reference := range slices.SortedFunc(slices.Values(task.Secrets), lastFirst) {
		if err := fillOne(task.Type, parts, reference); err != nil {
			return err
		}
	}
	if with != nil {
		task.With = encodePlainly(parts["with"])
	}
	task.Ref = parts["ref"].(string)
	task.Secrets = nil
	return nil
}

func fillOne(taskType string, parts map[string]any, reference wire.Secret) error {
	value, err := Lookup(reference.Name)
	if err != nil {
		return err
	}
	_, err = rewrite(parts, reference.Path, func(text string) (string, error) {
		at := min(max(reference.Offset, 0), len(text))
		before := text[:at]
		after, found := strings.CutPrefix(text[at:], "${secrets."+reference.Name+"}")
		if !found {
			return "", errMisplaced
		}
		if taskType != "http" || reference.Path[0] != "ref" {
			return before + value + after, nil
		}
		escaped, err := escapeInURL(before, value, after)
		return before + escaped + after, err
	})
	if err != nil {
		return fmt.Errorf("the secret %s in %s: %w", reference.Name, strings.Join(reference.Path, "."), err)
	}
	return nil
}

// rewrite changes the string at a path.
func rewrite(value any, path []string, change func(string) (string, error)) (_ any, err error) {
	if len(path) == 0 {
		if text, ok := value.(string); ok {
			return change(text)
		}
		return nil, errMisplaced
	}
	switch v := value.(type) {
	case map[string]any:
		v[path[0]], err = rewrite(v[path[0]], path[1:], change)
		return v, err
	case []any:
		if i, bad := strconv.Atoi(path[0]); bad == nil && i >= 0 && i < len(v) {
			v[i], err = rewrite(v[i], path[1:], change)
			return v, err
		}
	}
	return nil, errMisplaced
}

// escapeInURL keeps a secret within its part of a URL. One at the very start is the URL, or its base.
func escapeInURL(before, value, after string) (string, error) {
	_, authority, absolute := strings.Cut(before, "://")
	inAuthority := absolute && !strings.ContainsAny(before, "?#") && !strings.Contains(authority, "/")
	inHost := inAuthority && !strings.Contains(after[:strings.IndexAny(after+"/", "/?#")], "@")
	switch {
	case inHost && strings.ContainsAny(value, `/?#@\ `):
		return "", errors.New("its value cannot be part of a URL's host")
	case inHost, before == "":
		return value, nil
	}
	return percentEncode(value), nil
}
