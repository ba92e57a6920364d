// Package ids derives the numbers, run ids and task tokens that a partition hands out, so that a replay gives the same.
package ids

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

//go:generate go tool msgp -io=false -tests=false -unexported

type source struct {
	// Seed is the secret behind task tokens.
	Seed   []byte `msg:"seed"`
	Serial uint64 `msg:"serial"`
}

// IDs are those of one partition.
type IDs struct {
	partition int
	turn      *turn.Turn
	source    state.Pinned[source, *source]
}

//msgp:ignore IDs

// New returns the ids in a state.
func New(partition int, s *state.State, current *turn.Turn) *IDs {
	return &IDs{partition, current, state.Pin[source](s, "ids")}
}

// Seed gives the partition its secret, unless it has one.
func (ids *IDs) Seed(seed []byte) {
	if len(ids.source.Get().Seed) == 0 {
		ids.source.Edit().Seed = seed
	}
}

// Serial returns a number that is greater than all before it.
func (ids *IDs) Serial() uint64 {
	source := ids.source.Edit()
	source.Serial++
	return source.Serial
}

// Run returns the id of a run that no caller named.
func (ids *IDs) Run(flow string) string {
	serial := ids.Serial()
	seeded := append(slices.Clip(ids.source.Get().Seed), byte(ids.partition))
	noise := sha256.Sum256(binary.BigEndian.AppendUint64(seeded, serial))
	return protocol.DerivedRunID(flow, ids.turn.Time(), serial, [4]byte(noise[:]))
}

// Token names an attempt, as "RUN.STEP.ATTEMPT.PROOF".
func (ids *IDs) Token(attempt record.Place) string {
	var buffer [96]byte
	token := append(buffer[:0], attempt.Run...)
	token = strconv.AppendInt(append(token, '.'), int64(attempt.Step), 10)
	token = strconv.AppendInt(append(token, '.'), int64(attempt.N), 10)
	return string(ids.prove(token))
}

// prove appends the proof. The digest is cut short, so it cannot be extended to another token's.
func (ids *IDs) prove(claim []byte) []byte {
	var buffer [128]byte
	seeded := append(buffer[:0], ids.source.Get().Seed...)
	sum := sha256.Sum256(append(seeded, claim...))
	return base64.RawURLEncoding.AppendEncode(append(claim, '.'), sum[:15])
}

// ParseToken returns the attempt that a token names, if this partition made it.
func (ids *IDs) ParseToken(token string) (attempt record.Place, refused *wire.Error) {
	var buffer [96]byte
	claim := token[:max(strings.LastIndexByte(token, '.'), 0)]
	proven := ids.prove(append(buffer[:0], claim...))
	if len(claim) <= protocol.RunIDLength || subtle.ConstantTimeCompare(proven, []byte(token)) != 1 {
		return attempt, wire.Errorf(wire.NotFound, "no task has this token")
	}
	step, number, _ := strings.Cut(claim[protocol.RunIDLength+1:], ".")
	attempt.Run = claim[:protocol.RunIDLength]
	attempt.Step, _ = strconv.Atoi(step)
	attempt.N, _ = strconv.Atoi(number)
	return attempt, nil
}
