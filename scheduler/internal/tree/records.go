package tree

//go:generate go tool msgp -io=false -tests=false -unexported

// A count is what the runs of one partition have open under one root.
type count struct {
	// Calls counts the open steps that call a child, and Started those of them that are not held back.
	Calls   int `msg:"c"`
	Started int `msg:"s"`
	// TooDeep is the number of calls that were refused for their depth.
	TooDeep int `msg:"d,omitempty"`
}

// A level counts the started calls at one depth of a branch.
type level struct {
	Started int `msg:"s"`
	// Holding is set while others may be held back.
	Holding bool `msg:"h,omitempty"`
}

// stopped lists the branches that were stopped last, oldest first.
type stopped struct {
	Branches []string `msg:"b"`
}
