package state

import (
	"bytes"
	"errors"
)

// lostMark begins what stands for a lost record, and the cause follows. MessagePack never uses its first byte.
const lostMark = "\xc1lost "

// Lost returns what a store answers for a record whose bytes it has lost. It reads as damaged, by that cause.
func Lost(cause error) []byte { return []byte(lostMark + cause.Error()) }

func unmarshal(record Record, raw []byte) error {
	if cause, lost := bytes.CutPrefix(raw, []byte(lostMark)); lost {
		return errors.New(string(cause))
	}
	rest, err := record.UnmarshalMsg(raw)
	if err == nil && len(rest) > 0 {
		return errTrailing
	}
	return err
}
