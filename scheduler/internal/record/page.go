package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/tinylib/msgp/msgp"
)

//msgp:ignore Page pageReader

// A Page holds consecutive steps. One that nothing has reached is nil.
//
// Pages are most of what a commit writes, and neighbouring steps are much alike. So a step is stored
// as a mask of the fields in which it differs from the step before, and then only those: a number as
// the difference. That takes about a quarter of the bytes of a map. The bits of the mask never change.
type Page struct {
	Steps []*Step
}

const (
	numberCount = 17

	presentBit = 1 << (numberCount + iota - 1)
	workerBit
	refBit
	queueBit
	withBit
	outputBit
	frameBit
	rareBit
)

func (s *Step) numbers() [numberCount]int64 {
	return [...]int64{
		int64(s.Node), int64(s.State), int64(s.Flags), int64(s.Scope), int64(s.Prev), int64(s.Latest), int64(s.Live), int64(s.Settled),
		int64(s.Taken), int64(s.Blocked), int64(s.Attempt), int64(s.Ticket), s.Queued, s.Started, s.Ended, s.Renewed, s.Period,
	}
}

func (s *Step) setNumbers(n *[numberCount]int64) {
	s.Node, s.State, s.Flags, s.Scope, s.Prev, s.Latest, s.Live, s.Settled = int(n[0]), State(n[1]), Flags(n[2]), int(n[3]), int(n[4]), int(n[5]), int(n[6]), int(n[7])
	s.Taken, s.Blocked, s.Attempt, s.Ticket, s.Queued, s.Started, s.Ended, s.Renewed, s.Period = int(n[8]), int(n[9]), int(n[10]), int(n[11]), n[12], n[13], n[14], n[15], n[16]
}

// Msgsize is an estimate, by which buffers are grown.
func (p *Page) Msgsize() int { return 64 * len(p.Steps) }

// MarshalMsg appends the page.
func (p *Page) MarshalMsg(b []byte) (_ []byte, err error) {
	b = binary.AppendUvarint(b, uint64(len(p.Steps)))
	last, before := &Step{}, [numberCount]int64{}
	for _, s := range p.Steps {
		at := len(b)
		if b = append(b, 0, 0, 0, 0); s == nil {
			continue
		}
		mask, numbers := uint32(presentBit), s.numbers()
		for i, n := range &numbers {
			if n != before[i] {
				mask, b = mask|1<<i, binary.AppendVarint(b, n-before[i])
			}
		}
		if s.Worker != last.Worker {
			mask, b = mask|workerBit, msgp.AppendString(b, s.Worker)
		}
		if s.Ref != last.Ref {
			mask, b = mask|refBit, msgp.AppendString(b, s.Ref)
		}
		if s.Queue != last.Queue {
			mask, b = mask|queueBit, msgp.AppendString(b, s.Queue)
		}
		if !bytes.Equal(s.With, last.With) {
			mask, b = mask|withBit, msgp.AppendBytes(b, s.With)
		}
		if !bytes.Equal(s.Output, last.Output) {
			mask, b = mask|outputBit, msgp.AppendBytes(b, s.Output)
		}
		if s.Frame != nil && err == nil {
			mask |= frameBit
			b, err = s.Frame.MarshalMsg(b)
		}
		if s.Rare != nil && err == nil {
			mask |= rareBit
			b, err = s.Rare.MarshalMsg(b)
		}
		binary.LittleEndian.PutUint32(b[at:], mask)
		last, before = s, numbers
	}
	return b, err
}

var errPage = errors.New("a page of steps is cut short, or from a later release")

// UnmarshalMsg reads a page, and returns what follows it.
func (p *Page) UnmarshalMsg(b []byte) ([]byte, error) {
	count, size := binary.Uvarint(b)
	if size <= 0 || count > uint64(len(b)) {
		return nil, errPage
	}
	if p.Steps = nil; count > 0 {
		p.Steps = make([]*Step, count)
	}
	r, steps := pageReader{rest: b[size:]}, make([]Step, count)
	for i := range steps {
		if present, err := r.next(); err != nil {
			return nil, err
		} else if present {
			steps[i], p.Steps[i] = r.step, &steps[i]
		}
	}
	return r.rest, nil
}

// A pageReader makes each step from the one before.
type pageReader struct {
	rest    []byte
	step    Step
	numbers [numberCount]int64
}

func (r *pageReader) next() (present bool, err error) {
	if len(r.rest) < 4 {
		return false, errPage
	}
	s, mask := &r.step, binary.LittleEndian.Uint32(r.rest)
	r.rest, s.Frame, s.Rare = r.rest[4:], nil, nil
	for left := mask &^ presentBit; left != 0 && err == nil; left &= left - 1 {
		switch bit := left & -left; {
		case bit < presentBit:
			difference, size := binary.Varint(r.rest)
			if size <= 0 {
				return false, errPage
			}
			r.numbers[bits.TrailingZeros32(bit)] += difference
			r.rest = r.rest[size:]
		case bit == workerBit:
			s.Worker, r.rest, err = msgp.ReadStringBytes(r.rest)
		case bit == refBit:
			s.Ref, r.rest, err = msgp.ReadStringBytes(r.rest)
		case bit == queueBit:
			s.Queue, r.rest, err = msgp.ReadStringBytes(r.rest)
		case bit == withBit:
			s.With, err = r.value()
		case bit == outputBit:
			s.Output, err = r.value()
		case bit == frameBit:
			s.Frame = &Frame{}
			r.rest, err = s.Frame.UnmarshalMsg(r.rest)
		case bit == rareBit:
			s.Rare = &Rare{}
			r.rest, err = s.Rare.UnmarshalMsg(r.rest)
		default:
			err = errPage
		}
	}
	s.setNumbers(&r.numbers)
	return mask != 0, err
}

func (r *pageReader) value() (value Value, err error) {
	if value, r.rest, err = msgp.ReadBytesBytes(r.rest, nil); len(value) == 0 {
		return nil, err
	}
	return value, err
}
