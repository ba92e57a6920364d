package scheduler

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// taskKey names an activation. It is the same for every attempt.
func (r *run) taskKey(s *step) string {
	return r.id + "/" + cmp.Or(s.More().KeyID, r.node(s).KeyID) + "/" + strconv.Itoa(s.Index)
}

// token is "RUN.STEP.ATTEMPT.PROOF". It is derived, so that a replay grants the same one.
func (r *run) token(s *step) string {
	var buffer [96]byte
	token := append(buffer[:0], r.id...)
	token = strconv.AppendInt(append(token, '.'), int64(s.Index), 10)
	token = strconv.AppendInt(append(token, '.'), int64(s.Attempt), 10)
	return string(r.c.prove(token))
}

// prove appends the proof. The digest is cut short, so it cannot be extended to another token's.
func (c *Core) prove(claim []byte) []byte {
	var buffer [128]byte
	sum := sha256.Sum256(append(append(buffer[:0], c.meta.Seed...), claim...))
	return base64.RawURLEncoding.AppendEncode(append(claim, '.'), sum[:15])
}

func (c *Core) parseToken(token string) (place record.Place, ok bool) {
	var buffer [96]byte
	claim := token[:max(strings.LastIndexByte(token, '.'), 0)]
	if len(claim) <= wire.RunIDLength || subtle.ConstantTimeCompare(c.prove(append(buffer[:0], claim...)), []byte(token)) != 1 {
		return place, false
	}
	index, attempt, _ := strings.Cut(claim[wire.RunIDLength+1:], ".")
	place.Run = claim[:wire.RunIDLength]
	place.Step, _ = strconv.Atoi(index)
	place.N, _ = strconv.Atoi(attempt)
	return place, true
}

// renewLease relies on one timer for all of a run's leases, so a task that ends in time costs none.
func (r *run) renewLease(s *step) {
	s.Renewed = r.c.now
	r.sweepBy(s.Renewed + s.Period)
}

func (r *run) sweepBy(at int64) {
	if r.Body.Sweep == 0 || at < r.Body.Sweep {
		r.c.moveTimer(&r.Body.Sweep, at, sweepTimer, r.id)
	}
}

// sweep takes back the leases that have run out.
func (r *run) sweep() {
	r.Body.Sweep = 0
	for _, s := range r.liveWithin(r.peek(0)) {
		if s.State != record.Leased {
			continue
		}
		if end := max(s.Renewed, r.c.meta.Resumed) + s.Period; end > r.c.now {
			r.sweepBy(end)
			continue
		}
		s = r.at(s.Index)
		r.sample(s, "lost")
		r.fail(s, fault{lost: true, message: "the lease of worker " + strconv.Quote(s.Worker) + " ran out"})
	}
}

// restoreLease gives a late worker its lease back, if the same task still waits for a worker.
func (r *run) restoreLease(s *step) {
	past := s.More().Past
	if len(past) == 0 || !past[len(past)-1].Lost || past[len(past)-1].Number != s.Attempt || r.isOver() {
		return
	}
	s = r.at(s.Index)
	last := &s.Rare.Past[len(past)-1]
	if s.State != record.Queued && s.State != record.Ready && s.State != record.Parked || s.Has(record.Migrated) {
		// A refusal is final, or a callback could be left to wait for a result that was turned away.
		last.Lost = false
		return
	}
	r.setState(s, record.Leased)
	s.Rare.Past, s.Rare.Lost, s.Rare.Error = trimmed(past[:len(past)-1]), max(s.Rare.Lost-1, 0), ""
	s.Started, s.Worker, s.Period = last.Started, last.Worker, wire.DefaultLease.Microseconds()
	if timeout := r.node(s).Timeout; timeout > 0 {
		s.Rare.Deadline = s.Started + timeout.Microseconds()
		r.arm(s)
	}
	r.renewLease(s)
}
