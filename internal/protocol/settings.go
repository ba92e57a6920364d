package protocol

import "time"

// Settings are logged with each term, so that a replay decides as the owner of the time did.
// Earlier logs lack a new one, so its zero value must mean what they meant.
type Settings struct {
	// MaxValue is the size limit of one input, output or event. With 0, it stays as it was.
	MaxValue int `json:"max_value"`
	// KeepApart lets a foreach complete though its outputs do not fit in one value.
	KeepApart bool `json:"keep_apart,omitempty"`
	// ErrorTail is how much of a long error is kept from its end, where a traceback has its cause.
	ErrorTail int `json:"error_tail,omitempty"`
	// ComparePlans makes a new version of an unchanged file that now compiles to another plan.
	ComparePlans bool `json:"compare_plans,omitempty"`
	// KeepRefused keeps each event that a flow cannot use whole and by itself, also while the flow is disabled.
	KeepRefused bool `json:"keep_refused,omitempty"`
	// IDsByStream lets two streams give one id to different events.
	IDsByStream bool `json:"ids_by_stream,omitempty"`
	// RestoredLease is the period of a lease that a late worker gets back. With 0, it is the one that it had.
	RestoredLease time.Duration `json:"restored_lease,omitempty"`
	// TurnWork is the budget of one entry, in units of an expression's work. With 0, only each run's steps are limited.
	TurnWork int `json:"turn_work,omitempty"`
	// FairFlows lets the flows in a queue take turns.
	FairFlows bool `json:"fair_flows,omitempty"`
	// MaxDescendants limits the children that one partition's runs wait for under one root. With 0, nothing does.
	MaxDescendants int `json:"max_descendants,omitempty"`
	// MaxChain limits the runs that start one another through events. With 0, chains are not followed.
	MaxChain int `json:"max_chain,omitempty"`
	// MaxReturns limits how often the branches of one chain come back to one flow.
	MaxReturns int `json:"max_returns,omitempty"`
	// MailBytes is the size at which an entry of messages ends. With 0, all of a turn's are in one, with no Cause.
	MailBytes int `json:"mail_bytes,omitempty"`
}

// DefaultSettings are those of today's rules.
func DefaultSettings() Settings {
	return Settings{
		ComparePlans: true,
		KeepApart:    true,
		ErrorTail:    2 << 10,
		TurnWork:     8000,

		KeepRefused:    true,
		IDsByStream:    true,
		FairFlows:      true,
		MaxDescendants: 50_000,
		MaxChain:       256,
		MaxReturns:     10_000,
		MailBytes:      256 << 10,
	}
}
