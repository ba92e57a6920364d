package protocol

import "github.com/braidflow/braid/runtime/wire"

// A Command is an action on its way to a run.
type Command struct {
	wire.Command
	// Hop is set by Relay.
	Hop Hop `json:"hop,omitempty"`
}

// A Hop says how far a relayed command has come.
type Hop string

// The hops.
const (
	// FirstHop is the run that the command was sent to.
	FirstHop Hop = "first"
	// LaterHop is a run that it has called, which acts only if it is waiting.
	LaterHop Hop = "later"
)

// Onward answers a relayed command that other runs may still take. It is no refusal, so a repeat gets it again and goes the same way.
type Onward struct {
	// Called lists the runs that this one has called and is waiting for.
	Called []string `json:"called,omitempty"`
	// Taken is set if the run has acted, and Keeps if it would keep the signal for later.
	Taken bool `json:"taken,omitempty"`
	Keeps bool `json:"keeps,omitempty"`
	// Refusal, from the first hop, is the answer if no other run does either.
	Refusal *wire.Error `json:"refusal,omitempty"`
}

// Relay sends a command. A signal or a firing that a BPMN run has no element for goes on to the runs that it has called, the nearest first.
func Relay(request wire.Command, send func(Command) (*Reply, error)) error {
	command := Command{Command: request}
	if command.Action == wire.Signal || command.Action == wire.Fire {
		command.Hop = FirstHop
	}
	first, err := send(command)
	if err != nil || first.Onward == nil {
		return err
	}
	var taken bool
	var keeper string
	for runs := first.Onward.Called; len(runs) > 0; {
		command.Run = runs[0]
		command.Hop = LaterHop
		reply, err := send(command)
		if err != nil || reply.Onward == nil {
			return err
		}
		if keeper == "" && reply.Onward.Keeps {
			keeper = command.Run
		}
		runs = append(runs[1:], reply.Onward.Called...)
		taken = taken || reply.Onward.Taken
	}
	switch {
	case taken:
		return nil
	case keeper == "":
		return first.Onward.Refusal
	}
	command.Run = keeper
	command.Hop = ""
	_, err = send(command)
	return err
}
