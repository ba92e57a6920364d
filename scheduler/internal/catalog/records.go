package catalog

import "github.com/braidflow/braid/scheduler/internal/record"

//go:generate go tool msgp -io=false -tests=false -unexported

// A flow is what is known under one flow id.
type flow struct {
	Name     string        `msg:"name"`
	Live     int           `msg:"live"`
	Disabled bool          `msg:"off"`
	Versions []version     `msg:"versions"`
	Changes  []record.Note `msg:"changes"`
}

// A version describes one stored source and its plan.
type version struct {
	Digest   string `msg:"d"`
	Deployed int64  `msg:"t"`
	Actor    string `msg:"a,omitempty"`
	// Trial is set until the version has been live.
	Trial bool `msg:"trial,omitempty"`
}

type draft struct {
	Text     string `msg:"text"`
	Revision int    `msg:"rev"`
	Base     int    `msg:"base"`
	Author   string `msg:"by"`
	Updated  int64  `msg:"t"`
}
