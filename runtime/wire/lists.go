package wire

import "time"

// Page sizes.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
)

// A Page selects part of a list. Cursor is the id of the last element already seen.
type Page struct {
	Limit  int    `json:"limit,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// Size is Limit, defaulted and bounded.
func (p Page) Size() int {
	if p.Limit <= 0 {
		return DefaultLimit
	}
	return min(p.Limit, MaxLimit)
}

// HistoryQuery reads a page of a run's history, or of one node's. Its default size is MaxLimit.
type HistoryQuery struct {
	Page
	Run  string `json:"run"`
	Node string `json:"node,omitempty"`
}

// A RunFilter selects runs, newest first.
type RunFilter struct {
	Page
	Flow   string    `json:"flow,omitempty"`
	Status Status    `json:"status,omitempty"`
	Key    string    `json:"key,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"`
}

// An InboxFilter selects human tasks, oldest run first. A task must be in Run or a
// child of it, if Run is set, and be for User or one of Groups, if either is set.
type InboxFilter struct {
	Page
	Run    string   `json:"run,omitempty"`
	User   string   `json:"user,omitempty"`
	Groups []string `json:"groups,omitempty"`
}

// A DeadFilter selects dead letters, oldest run first.
type DeadFilter struct {
	Page
	Flow string `json:"flow,omitempty"`
	Node string `json:"node,omitempty"`
}

// A DeadLetter is a node that is out of attempts.
type DeadLetter struct {
	ID       string    `json:"id"`
	Run      string    `json:"run"`
	Flow     string    `json:"flow"`
	Key      string    `json:"key,omitempty"`
	Node     string    `json:"node"`
	Item     *int      `json:"item,omitempty"`
	Attempts int       `json:"attempts"`
	Error    string    `json:"error"`
	Failed   time.Time `json:"failed_at"`
}

// A RefusalFilter selects refused events, newest first.
type RefusalFilter struct {
	Page
	Flow string `json:"flow,omitempty"`
}

// A Refusal is an event, or a scheduled start, that a flow could not use.
type Refusal struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Flow   string    `json:"flow,omitempty"`
	Event  string    `json:"event"`
	Reason string    `json:"reason"`
	Data   JSON      `json:"data,omitempty"`
}
