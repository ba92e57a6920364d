package wire

import "time"

// A Draft is a flow's unpublished text. Saving empty text deletes it.
type Draft struct {
	Flow string `json:"flow"`
	Text string `json:"text"`
	// Revision is the one that was edited, in a request, and the stored one in a reply.
	Revision int `json:"revision"`
	// Base is the live version that the draft began from.
	Base    int       `json:"base"`
	Author  string    `json:"author,omitempty"`
	Updated time.Time `json:"updated_at,omitzero"`
}

// Deployed answers a Deploy or a Switch.
type Deployed struct {
	Flow    string `json:"flow"`
	Version int    `json:"version"`
	Created bool   `json:"created"`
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
	Changes []HistoryEvent `json:"changes,omitempty"`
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
