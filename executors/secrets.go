package executors

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/braidflow/braid/runtime/wire"
)

// SecretPrefix begins the name of each environment variable that holds a secret.
const SecretPrefix = "BRAID_SECRET_"

// Secret returns the value of BRAID_SECRET_NAME, with the name as written or in capitals. An empty one counts as missing.
func Secret(name string) (string, error) {
	value := cmp.Or(os.Getenv(SecretPrefix+name), os.Getenv(SecretPrefix+strings.ToUpper(name)))
	if value == "" {
		return "", fmt.Errorf("the secret %s is missing: set %s%s in the process that runs or hands out the task", name, SecretPrefix, strings.ToUpper(name))
	}
	if !knownMasks().has(value) {
		loadMasks()
	}
	return value, nil
}

// FillSecrets writes a task's secrets into the places that the flow's author marked, and clears the marks.
// Data that only looks like a reference stays as it is. After an error the task is unchanged.
func FillSecrets(task *Task) error {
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
	for _, mark := range slices.SortedFunc(slices.Values(task.Secrets), func(a, b wire.Secret) int { return b.Offset - a.Offset }) {
		value, err := Secret(mark.Name)
		if err != nil {
			return err
		}
		_, err = rewrite(parts, mark.Path, func(text string) (string, error) {
			at := min(max(mark.Offset, 0), len(text))
			after, found := strings.CutPrefix(text[at:], "${secrets."+mark.Name+"}")
			if !found {
				return "", errMisplaced
			}
			if task.Type == "http" && mark.Path[0] == "ref" {
				value, err = escapeInURL(text[:at], value, after)
			}
			return text[:at] + value + after, err
		})
		if err != nil {
			return Permanent(fmt.Errorf("the secret %s in %s: %w", mark.Name, strings.Join(mark.Path, "."), err))
		}
	}
	if with != nil {
		task.With = encodePlainly(parts["with"])
	}
	task.Ref, task.Secrets = parts["ref"].(string), nil
	return nil
}

var errMisplaced = errors.New("the task has no reference where it is marked")

// rewrite changes the string at a path.
func rewrite(value any, path []string, change func(string) (string, error)) (_ any, err error) {
	if text, ok := value.(string); ok && len(path) == 0 {
		return change(text)
	} else if len(path) == 0 {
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

func percentEncode(value string) string {
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// encodePlainly encodes a string or a decoded value, and leaves <, > and & as they are.
func encodePlainly(value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // such values always encode
	return bytes.TrimSpace(buffer.Bytes())
}
