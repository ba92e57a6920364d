package human

import "github.com/braidflow/braid/scheduler/internal/record"

//go:generate go tool msgp -io=false -tests=false -unexported

var tasks = record.NewComponent[offered]("human")

type offered struct {
	Task *task `msg:"human,omitempty"`
}

type task struct {
	Who      candidates  `msg:"who"`
	Escalate *candidates `msg:"esc,omitempty"`
	Data     []byte      `msg:"d,omitempty"`
	Due      int64       `msg:"due,omitempty"`
	Remind   int64       `msg:"rem,omitempty"`
	Overdue  bool        `msg:"late,omitempty"`
	// Name and Description replace the node's, where those hold expressions.
	Name        string `msg:"name,omitempty"`
	Description string `msg:"text,omitempty"`
}

// candidates say who may do a task.
type candidates struct {
	Assignee string   `msg:"a,omitempty"`
	Users    []string `msg:"u,omitempty"`
	Groups   []string `msg:"g,omitempty"`
}
