//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

// cargoOf returns the text that a job carries. In a few jobs it is too large for Redis, and in fewer for one message.
// The intervals are odd, so that such jobs start both by event and by request.
func cargoOf(job int) string {
	word := fmt.Sprintf("%09d ", job)
	switch {
	case job%199 == 0:
		return strings.Repeat(word, 120_000)
	case job%49 == 0:
		return strings.Repeat(word, 5_000)
	}
	return word
}

// checkCargo refuses an input or parameters with any other cargo than their job's.
func checkCargo(data []byte) error {
	var given struct {
		Job   int
		Cargo *string
	}
	if err := json.Unmarshal(data, &given); err != nil {
		return err
	}
	if want := cargoOf(given.Job); given.Cargo != nil && *given.Cargo != want {
		return fmt.Errorf("the cargo of job %d has changed: %d bytes, of %d", given.Job, len(*given.Cargo), len(want))
	}
	return nil
}
