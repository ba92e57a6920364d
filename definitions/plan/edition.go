package plan

// An Edition is a way to read what a flow writes and is given: numbers, times, cron lines and expressions.
// A plan keeps the one that it was compiled in.
type Edition int

// The editions.
const (
	// FirstEdition computes in binary floating point, and has a reader of times and cron lines for each form.
	FirstEdition Edition = 0
	// SecondEdition keeps every digit, computes in decimal, and reads times and cron lines alike everywhere.
	SecondEdition Edition = 2
	// LatestEdition is the one in which files are compiled.
	LatestEdition = SecondEdition
)
