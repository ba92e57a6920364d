package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The command itself is too slow for every change, so this keeps its list in step with the code.
func TestEveryFaultCanBePlanted(t *testing.T) {
	for _, m := range mutants {
		_, err := m.plant("../..")
		assert.NoError(t, err, m.fault)
	}
}
