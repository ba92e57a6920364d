package tree

//go:generate go tool msgp -io=false -tests=false -unexported

// A count is what the runs of one partition have open under one root.
type count struct {
	Calls int `msg:"c"`
	// TooDeep is the number of calls that were refused for their depth.
	TooDeep int `msg:"d,omitempty"`
}

// stopped lists the branches that were stopped last, oldest first.
type stopped struct {
	Branches []string `msg:"b"`
}
