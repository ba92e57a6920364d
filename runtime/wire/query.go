package wire

import "time"

// A Query reads from one partition. It holds one of the questions below.
type Query struct {
	Run     *RunQuery     `json:"run,omitempty"`
	History *HistoryQuery `json:"history,omitempty"`
	// Explain is a run's id.
	Explain string `json:"explain,omitempty"`
	// Plan is a migration to check without doing it.
	Plan     *Command     `json:"plan,omitempty"`
	Runs     *RunFilter   `json:"runs,omitempty"`
	Flows    bool         `json:"flows,omitempty"`
	Flow     *FlowQuery   `json:"flow,omitempty"`
	Draft    string       `json:"draft,omitempty"`
	Inbox    *InboxFilter `json:"inbox,omitempty"`
	Dead     *DeadFilter  `json:"dead,omitempty"`
	Refusals *Page        `json:"refusals,omitempty"`
	// Stats asks for the queues, and for this many minutes of activity.
	Stats *int `json:"stats,omitempty"`
	// Backlog asks whether a claim would find tasks.
	Backlog *Claim `json:"backlog,omitempty"`
	// Secrets is a task's token, and asks which secrets the task uses.
	Secrets string `json:"secrets,omitempty"`
	// Streams is a flow's id, and asks from which streams of the user's it has yet to get events.
	Streams string `json:"streams,omitempty"`
	// Routed asks how far the partition has applied Braid's own event stream.
	Routed bool `json:"routed,omitempty"`
}

// An Answer holds what a Query asked for.
type Answer struct {
	Error       *Error       `json:"error,omitempty"`
	Run         *Run         `json:"run,omitempty"`
	History     *History     `json:"history,omitempty"`
	Explanation *Explanation `json:"explanation,omitempty"`
	Plan        *Plan        `json:"plan,omitempty"`
	Runs        []Run        `json:"runs,omitempty"`
	Flows       []Flow       `json:"flows,omitempty"`
	Source      *Source      `json:"source,omitempty"`
	Draft       *Draft       `json:"draft,omitempty"`
	Items       []Item       `json:"items,omitempty"`
	Dead        []DeadLetter `json:"dead,omitempty"`
	Refusals    []Refusal    `json:"refusals,omitempty"`
	Stats       *Stats       `json:"stats,omitempty"`
	Secrets     []Secret     `json:"secrets,omitempty"`
	Streams     []string     `json:"streams,omitempty"`
	// Backlog is the highest priority among the tasks that wait, if any do.
	Backlog *Priority `json:"backlog,omitempty"`
	// Routed is left out by a partition that takes no events.
	Routed *uint64 `json:"routed,omitempty"`
	// Seen is like Routed, but also counts the events that no flow wanted, which are logged only now and then.
	Seen *uint64 `json:"seen,omitempty"`
}

// DefaultMaxValue is the size limit of one input, output or event, in bytes.
const DefaultMaxValue = 512 << 10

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

// RunQuery reads one run.
type RunQuery struct {
	ID string `json:"id"`
	// Brief leaves out the input and the nodes.
	Brief bool `json:"brief,omitempty"`
	// Watch is an inbox that is told if the run ends within WatchPeriod.
	Watch string `json:"watch,omitempty"`
}

// WatchPeriod is how long an owner remembers a watcher. Watchers ask again sooner.
const WatchPeriod = 10 * time.Second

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

// A Refusal is an event, or a scheduled start, that a flow could not use.
type Refusal struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Flow   string    `json:"flow,omitempty"`
	Event  string    `json:"event"`
	Reason string    `json:"reason"`
	Data   JSON      `json:"data,omitempty"`
}

// A Plan says what a migration does to each node.
type Plan struct {
	From int `json:"from"`
	To   int `json:"to"`
	// Kept maps the old ids of the nodes that have begun to their new ids.
	Kept    map[string]string `json:"kept"`
	Dropped []string          `json:"dropped"`
	Added   []string          `json:"added"`
}

// FlowQuery reads a version's source. Version 0 is the live one.
type FlowQuery struct {
	Flow    string `json:"flow"`
	Version int    `json:"version,omitempty"`
}

// A Flow lists what is stored under one flow id.
type Flow struct {
	Flow string `json:"flow"`
	Name string `json:"name,omitempty"`
	// Version is the live one, or 0.
	Version  int       `json:"version"`
	Disabled bool      `json:"disabled"`
	Draft    bool      `json:"draft,omitempty"`
	Versions []Version `json:"versions,omitempty"`
	// Changes are the latest deploys, rollbacks and switches, oldest first.
	Changes []Happening `json:"changes,omitempty"`
}

// A Version is one immutable state of a flow.
type Version struct {
	Version  int       `json:"version"`
	Deployed time.Time `json:"deployed_at"`
	Actor    string    `json:"actor,omitempty"`
	// Trial is set while the version has never been live.
	Trial bool `json:"trial,omitempty"`
}

// A Source is the file of one version.
type Source struct {
	Flow    Flow   `json:"flow"`
	Version int    `json:"version"`
	Source  []byte `json:"source"`
}

// Stats describe a partition's load, or the sum of them all.
type Stats struct {
	Queues      []Queue  `json:"queues"`
	Minutes     []Minute `json:"minutes"`
	OpenRuns    int      `json:"open_runs"`
	DeadLetters int      `json:"dead_letters"`
	Members     []Member `json:"members"`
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
