package names_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/braidflow/braid/internal/names"
)

func TestEventPatterns(t *testing.T) {
	for pair, want := range map[string]bool{
		"a.b a.b": true, "a.* a.b": true, "a.> a.b.c": true, "> a": true,
		"a.* a.b.c": false, "a.> a": false, "a.b a": false, "a a.b": false, "a.b a.bc": false,
	} {
		pattern, name, _ := strings.Cut(pair, " ")
		assert.NoError(t, names.CheckEventName(pattern, true))
		assert.Equal(t, want, names.EventMatches(pattern, name), pair)
	}
	for _, pattern := range []string{"", "a.", ">.a", "a*", "a b", "a\n", strings.Repeat("a", 256)} {
		assert.Error(t, names.CheckEventName(pattern, true), pattern)
	}
	assert.Error(t, names.CheckEventName("a.*", false))
}
