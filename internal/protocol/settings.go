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
	// RestoredLease is the period of a lease that a late worker gets back. With 0, it is the one that it had.
	RestoredLease time.Duration `json:"restored_lease,omitempty"`
	// TurnWork is the budget of one entry, in units of an expression's work. With 0, only each run's steps are limited.
	TurnWork int `json:"turn_work,omitempty"`
}

// DefaultSettings are those of today's rules.
func DefaultSettings() Settings {
	return Settings{
		KeepApart: true,
		ErrorTail: 2 << 10,
		TurnWork:  32_000,
	}
}
