package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/tinylib/msgp/msgp"
)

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
	_ // used by format 1
	componentsBit
)

const maskLength = 4

func (s *Step) numbers() [numberCount]int64 {
	return [...]int64{
		int64(s.Node), int64(s.State), int64(s.Flags),
		int64(s.Scope), int64(s.Prev), int64(s.Latest), int64(s.Live),
		int64(s.Settled), int64(s.Taken), int64(s.Blocked),
		int64(s.Attempt), int64(s.Ticket),
		s.Queued, s.Started, s.Ended, s.Renewed, s.Period,
	}
}

func (s *Step) setNumbers(n *[numberCount]int64) {
	s.Node, s.State, s.Flags = int(n[0]), State(n[1]), Flags(n[2])
	s.Scope, s.Prev, s.Latest, s.Live = int(n[3]), int(n[4]), int(n[5]), int(n[6])
	s.Settled, s.Taken, s.Blocked = int(n[7]), int(n[8]), int(n[9])
	s.Attempt, s.Ticket = int(n[10]), int(n[11])
	s.Queued, s.Started, s.Ended, s.Renewed, s.Period = n[12], n[13], n[14], n[15], n[16]
}

// Msgsize is an estimate, by which buffers are grown.
func (p *Page) Msgsize() int { return 64 * len(p.Steps) }

// MarshalMsg appends the page.
func (p *Page) MarshalMsg(b []byte) ([]byte, error) {
	w := pageWriter{bytes: binary.AppendUvarint(b, uint64(len(p.Steps))), last: &noStep}
	for _, s := range p.Steps {
		if err := w.write(s); err != nil {
			return nil, err
		}
	}
	return w.bytes, nil
}

// noStep comes before a page's first. Nothing changes it.
var noStep Step

// A pageWriter writes each step as it differs from the last.
type pageWriter struct {
	bytes   []byte
	mask    uint32
	last    *Step
	numbers [numberCount]int64
}

func (w *pageWriter) write(s *Step) error {
	maskAt := len(w.bytes)
	w.bytes = binary.LittleEndian.AppendUint32(w.bytes, 0)
	if s == nil {
		return nil
	}
	w.mask = presentBit
	numbers := s.numbers()
	for i, n := range &numbers {
		if n != w.numbers[i] {
			w.add(1<<i, binary.AppendVarint(w.bytes, n-w.numbers[i]))
		}
	}
	w.text(workerBit, s.Worker, w.last.Worker)
	w.text(refBit, s.Ref, w.last.Ref)
	w.text(queueBit, s.Queue, w.last.Queue)
	w.value(withBit, s.With, w.last.With)
	w.value(outputBit, s.Output, w.last.Output)
	if s.Frame != nil {
		longer, err := s.Frame.MarshalMsg(w.bytes)
		if err != nil {
			return err
		}
		w.add(frameBit, longer)
	}
	longer, err := appendComponents(w.bytes, s.components)
	if len(longer) > len(w.bytes) {
		w.add(componentsBit, longer)
	}
	binary.LittleEndian.PutUint32(w.bytes[maskAt:], w.mask)
	w.last = s
	w.numbers = numbers
	return err
}

func (w *pageWriter) add(bit uint32, longer []byte) {
	w.mask |= bit
	w.bytes = longer
}

func (w *pageWriter) text(bit uint32, text, last string) {
	if text != last {
		w.add(bit, msgp.AppendString(w.bytes, text))
	}
}

func (w *pageWriter) value(bit uint32, value, last Value) {
	if !bytes.Equal(value, last) {
		w.add(bit, msgp.AppendBytes(w.bytes, value))
	}
}

var errPage = errors.New("a page of steps is cut short, or of another format")

// UnmarshalMsg reads a page, and returns what follows it.
func (p *Page) UnmarshalMsg(b []byte) ([]byte, error) {
	count, size := binary.Uvarint(b)
	if size <= 0 || count > uint64(len(b)) {
		return nil, errPage
	}
	p.Steps = Trimmed(make([]*Step, count))
	r, steps := pageReader{rest: b[size:]}, make([]Step, count)
	for i := range steps {
		present, err := r.next()
		if err != nil {
			return nil, err
		}
		if present {
			steps[i] = r.step
			p.Steps[i] = &steps[i]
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
	if len(r.rest) < maskLength {
		return false, errPage
	}
	mask := binary.LittleEndian.Uint32(r.rest)
	r.rest = r.rest[maskLength:]
	r.step.Frame, r.step.components = nil, nil
	for left := mask &^ presentBit; left != 0 && err == nil; left &= left - 1 {
		err = r.field(left & -left)
	}
	r.step.setNumbers(&r.numbers)
	return mask != 0, err
}

func (r *pageReader) field(bit uint32) (err error) {
	switch s := &r.step; {
	case bit < presentBit:
		difference, size := binary.Varint(r.rest)
		if size <= 0 {
			return errPage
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
	case bit == componentsBit:
		s.components, r.rest, err = readComponents(r.rest)
	default:
		err = errPage
	}
	return err
}

func (r *pageReader) value() (value Value, err error) {
	value, r.rest, err = msgp.ReadBytesBytes(r.rest, nil)
	return Trimmed(value), err
}
