package wire

import "time"

// Stats describe a partition's load, or the sum of them all.
type Stats struct {
	Queues      []Queue  `json:"queues"`
	Minutes     []Minute `json:"minutes"`
	OpenRuns    int      `json:"open_runs"`
	DeadLetters int      `json:"dead_letters"`
	Members     []Member `json:"members"`
	// SetAside has the ids of runs with a damaged record, up to 1,000 for each partition, until they are cancelled.
	SetAside []string `json:"set_aside,omitempty"`
}

// A Queue is the tasks of one type and ref that wait for a worker.
type Queue struct {
	Type   string    `json:"type"`
	Ref    string    `json:"ref"`
	Depth  int       `json:"depth"`
	Oldest time.Time `json:"oldest"`
}

// A Minute counts the runs that started or ended in it.
type Minute struct {
	Time      time.Time `json:"time"`
	Started   int       `json:"started"`
	Completed int       `json:"completed"`
	Failed    int       `json:"failed"`
	Cancelled int       `json:"cancelled"`
	// Durations[i] counts the completed runs that took under 2^i ms, and at least half that.
	Durations []int `json:"durations"`
}

// Roles of a Member.
const (
	RoleScheduler = "scheduler"
	RoleWorker    = "worker"
)

// A Member is a live scheduler or worker, as it describes itself.
type Member struct {
	ID   string `json:"id"`
	Role string `json:"role"`
	// Joining asks the other members to answer at once; Leaving says goodbye.
	Joining bool   `json:"joining,omitempty"`
	Leaving bool   `json:"leaving,omitempty"`
	Pools   []Pool `json:"pools,omitempty"`
	// Partitions are the ones that a scheduler is serving.
	Partitions []int `json:"partitions,omitempty"`
	// Trouble says why a scheduler's partitions take no new work, if any do not.
	Trouble map[int]string `json:"trouble,omitempty"`
	// Behind has the seconds by which those partitions trail their logs that are stuck or far behind.
	Behind map[int]float64 `json:"behind,omitempty"`
	// Unfit says that a scheduler cannot reach its store, so the others take its share.
	Unfit bool `json:"unfit,omitempty"`
}

// A Pool is a worker's subscription to one type.
type Pool struct {
	Type  string   `json:"type"`
	Refs  []string `json:"refs,omitempty"`
	Slots int      `json:"slots"`
	Busy  int      `json:"busy"`
}
