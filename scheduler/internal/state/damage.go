package state

import (
	"errors"
	"fmt"
)

// Damage is a record that cannot be decoded, or that is missing from a store which has not gone back.
type Damage struct {
	Key   string
	Cause error
}

func (d *Damage) Error() string {
	return fmt.Sprintf("the stored record %q is damaged: %v", d.Key, d.Cause)
}

var (
	errMissing  = errors.New("it is missing")
	errTrailing = errors.New("other bytes follow it")
)

// TryDecode reads a stored record.
func TryDecode[T any, P Pointer[T]](key string, raw []byte) (P, *Damage) {
	if raw == nil {
		return nil, &Damage{key, errMissing}
	}
	record := P(new(T))
	if err := unmarshal(record, raw); err != nil {
		return nil, &Damage{key, err}
	}
	return record, nil
}

// Decode is TryDecode for a record without which nothing can go on.
func Decode[T any, P Pointer[T]](key string, raw []byte) P { return orFail(TryDecode[T, P](key, raw)) }

func orFail[P any](record P, damage *Damage) P {
	if damage != nil {
		panic(Failure{damage})
	}
	return record
}

// Try is Get for a caller that can go on without the record. The damage is reported.
func Try[T any, P Pointer[T]](s *State, key string) (P, *Damage) {
	found := s.lookUp(key)
	if found == nil {
		s.Prefetch(key)
		found = s.hot[key]
	}
	if found.raw != nil && found.damage == nil {
		found.decoded(TryDecode[T, P](key, found.raw))
		if found.damage != nil {
			s.Report(found.damage)
		}
	}
	record, _ := found.record.(P)
	return record, found.damage
}

func (c *cached) decoded(record Record, damage *Damage) {
	c.damage = damage
	if damage == nil {
		c.record, c.raw = record, nil
	}
}

// TryKnown is Try for a record that must be there.
func TryKnown[T any, P Pointer[T]](s *State, key string) (P, *Damage) {
	record, damage := Try[T, P](s, key)
	if record == nil && damage == nil {
		return nil, s.Missing(key)
	}
	return record, damage
}

// Known is Get for a record that must be there.
func Known[T any, P Pointer[T]](s *State, key string) P { return orFail(TryKnown[T, P](s, key)) }

// EditKnown is Edit for a record that must be there.
func EditKnown[T any, P Pointer[T]](s *State, key string) P {
	record := Known[T, P](s, key)
	s.Put(key, record)
	return record
}

// Missing describes a record that ought to be there.
func (s *State) Missing(key string) *Damage {
	s.Verify()
	return &Damage{key, errMissing}
}

// Verify voids the batch if the store has gone back, which would explain anything that looks like damage.
func (s *State) Verify() {
	if err := s.reader.Verify(); err != nil {
		panic(Failure{err})
	}
}

// Catch returns the damage that stopped some work. If the work had changed anything, the State is unusable.
func Catch(work func()) (damage *Damage) {
	defer func() {
		cause := recover()
		failure, _ := cause.(Failure)
		if !errors.As(failure.Err, &damage) && cause != nil {
			panic(cause)
		}
	}()
	work()
	return nil
}

// Report keeps a fault for the operator's log.
func (s *State) Report(fault error) { s.reports = append(s.reports, fault) }

// Reports hands over what Report has kept.
func (s *State) Reports() []error {
	reports := s.reports
	s.reports = nil
	return reports
}
