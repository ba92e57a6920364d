package scheduler

//go:generate go tool msgp -io=false -tests=false -unexported

// A head is what the core itself stores. It is written with every commit.
type head struct {
	// Rules is the version of those that the latest owner logged.
	Rules int   `msg:"rules"`
	Now   int64 `msg:"now"`
	// Resumed is the end of the latest outage, from which every lease gets a new period.
	Resumed int64 `msg:"resumed"`
}

// settingsKey has the latest owner's settings, in JSON.
const settingsKey = "settings"
