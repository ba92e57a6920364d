package claim

import (
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	// parameterBytes is the most that the parameters of the tasks in all slots add up to.
	parameterBytes = 40 << 20
	// leastToSpare is the fewest slots of which any are kept spare.
	leastToSpare = 64
)

// Slots are a worker's room for the tasks of one type. Large parameters take several, so they bound memory too.
//
// Most slots are open to any ref. The rest are spare: once the open ones are full, they go only to refs that
// hold few, so a ref whose tasks hang cannot shut the others out. Slots is not safe for concurrent use.
type Slots struct {
	total, slotBytes int
	open, spare      stock
	// tasks counts those that hold slots, and held has the slots of each ref.
	tasks int
	held  map[string]int
}

// A stock is the slots of one kind, and what is known of the tasks that could have them.
type stock struct {
	size, used int
	// reserved counts the slots that claims on their way have asked for.
	reserved int
	backlog  Backlog
}

// A Bid is the slots that are set aside for one claim.
type Bid struct {
	slots int
	spare bool
}

// A Hold is the slots of one task.
type Hold struct {
	Bid
	ref string
}

// NewSlots returns slots that are all open until tasks of two refs hold some.
func NewSlots(total int) *Slots {
	return &Slots{
		total:     total,
		slotBytes: max(parameterBytes/total, 1),
		open:      stock{size: total},
		held:      map[string]int{},
	}
}

// KeepSpare makes a fifth of the slots spare from now on.
func (s *Slots) KeepSpare() {
	if s.total >= leastToSpare {
		s.spare.size = s.total / 5
		s.open.size = s.total - s.spare.size
	}
}

// Tasks counts the tasks that hold slots.
func (s *Slots) Tasks() int { return s.tasks }

// Note records that tasks were announced in a partition.
func (s *Slots) Note(n int, priority protocol.Priority) {
	s.open.backlog.Note(n, priority)
	s.spare.backlog.Note(n, priority)
}

// NoteLeft records that a claim left tasks which it could have had.
func (s *Slots) NoteLeft(bid Bid, n int, priority protocol.Priority) {
	s.stock(bid).backlog.Note(n, priority)
}

func (s *Slots) stock(bid Bid) *stock {
	if bid.spare {
		return &s.spare
	}
	return &s.open
}

func (s *Slots) crowded() bool { return s.open.used >= s.open.size }

// Reserve shares the free slots among the partitions that can be asked, and are worth a claim. One that is being
// sent reports is: they may make successors ready, which the same exchange can then claim.
func (s *Slots) Reserve(canAsk, hasReports func(n int) bool) (bids [protocol.Partitions]Bid) {
	kind := Bid{spare: s.crowded()}
	from := s.stock(kind)
	free := s.open.size - s.open.used
	if kind.spare {
		free = s.spareOnOffer()
	}
	free = min(free-from.reserved, s.total-s.tasks-s.open.reserved-s.spare.reserved)
	worthClaiming := func(n int) bool {
		mayFollow := hasReports(n) && from.backlog.Version(n) > 0
		return (from.backlog.Waiting(n) || mayFollow) && canAsk(n)
	}
	for n, slots := range from.backlog.Share(free, worthClaiming) {
		if slots == 0 {
			continue
		}
		bids[n] = Bid{slots: slots, spare: kind.spare}
		from.reserved += slots
		// The answer will say what is left. Until then, the partition is not asked again.
		from.backlog.Clear(n, from.backlog.Version(n))
	}
	return bids
}

// Limit writes a bid into a claim.
func (s *Slots) Limit(claim *protocol.Claim, bid Bid) {
	claim.Max = bid.slots
	claim.SlotBytes = s.slotBytes
	if bid.spare {
		s.limitRefs(claim)
	}
}

// Withdraw frees the slots of a bid, once it is answered or given up on.
func (s *Slots) Withdraw(bid Bid) { s.stock(bid).reserved -= bid.slots }

// Take gives slots to a task that a bid won from the queue of a ref.
func (s *Slots) Take(bid Bid, ref string, task *wire.Task) Hold {
	hold := Hold{Bid: Bid{slots: protocol.Slots(task, s.slotBytes), spare: bid.spare}, ref: ref}
	s.stock(bid).used += hold.slots
	s.held[ref] += hold.slots
	s.tasks++
	if len(s.held) > 1 {
		s.KeepSpare()
	}
	return hold
}

// Free takes back the slots of a task that has ended.
func (s *Slots) Free(hold Hold) {
	if s.crowded() && s.allowance(hold.ref) == 0 {
		// Claims for spare slots passed this ref over, wherever its tasks wait.
		s.spare.backlog.Include(&s.open.backlog)
	}
	s.stock(hold.Bid).used -= hold.slots
	s.tasks--
	s.held[hold.ref] -= hold.slots
	if s.held[hold.ref] == 0 {
		delete(s.held, hold.ref)
	}
}
