// Package secrets reads the secrets of a process from its environment, fills them into tasks,
// and masks them in whatever comes back.
package secrets

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
)

// Prefix begins the name of each environment variable that holds a secret.
const Prefix = "BRAID_SECRET_"

// ErrMissing says that this process lacks a secret. Another process may have it.
var ErrMissing = errors.New("missing")

// Lookup returns the value of BRAID_SECRET_NAME, with the name as written or in capitals.
// An empty one counts as missing.
func Lookup(name string) (string, error) {
	variable := Prefix + strings.ToUpper(name)
	value := cmp.Or(os.Getenv(Prefix+name), os.Getenv(variable))
	if value == "" {
		const message = "the secret %s is %w: set %s in the process that runs or hands out the task"
		return "", fmt.Errorf(message, name, ErrMissing, variable)
	}
	if !Cached().has(value) {
		Load()
	}
	return value, nil
}

// A Set is the secrets that the environment held at one time.
type Set struct {
	variables []string
	secrets   []secret
}

type secret struct {
	name, value string
	// spellings are the ways in which the value may be written.
	spellings []string
}

var cache atomic.Pointer[Set]

// Load reads the environment.
func Load() *Set {
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !strings.HasPrefix(variable, Prefix)
	})
	if cached := cache.Load(); cached != nil && slices.Equal(cached.variables, variables) {
		return cached
	}
	set := &Set{variables: variables}
	for _, variable := range variables {
		name, value, _ := strings.Cut(strings.TrimPrefix(variable, Prefix), "=")
		set.secrets = append(set.secrets, secret{name, value, spellingsOf(value)})
	}
	cache.Store(set)
	return set
}

// Cached returns the set that was loaded last, which spares each task a read of the environment.
func Cached() *Set {
	if cached := cache.Load(); cached != nil {
		return cached
	}
	return Load()
}

func (s *Set) has(value string) bool {
	return slices.ContainsFunc(s.secrets, func(each secret) bool { return each.value == value })
}
