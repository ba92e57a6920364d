package flowtest

import (
	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Deploy makes the flows of a file live. The error of a file with faults is a definitions.Faults.
func (e *Engine) Deploy(source []byte) (deployed []wire.Deployed, err error) {
	flows, err := load.Flows(source)
	if err != nil {
		return nil, err
	}
	for _, flow := range flows {
		request := &protocol.Deploy{Flow: flow.ID, Source: source, Plan: must(flow.Encode()), From: e.streamEnds(flow)}
		reply, err := e.append(protocol.FlowPartition(flow.ID), &protocol.Entry{Deploy: request})
		if err != nil {
			return nil, err
		}
		deployed = append(deployed, *reply.Deployed)
	}
	return deployed, nil
}

// streamEnds says where a flow's streams end now. All streams share one series of numbers.
func (e *Engine) streamEnds(flow *plan.Flow) map[string]uint64 {
	ends := map[string]uint64{"": e.serial}
	for _, stream := range flow.Streams() {
		ends[stream] = e.serial
	}
	return ends
}

// Rollback makes a stored version live.
func (e *Engine) Rollback(flow string, version int) error {
	if version < 1 {
		return wire.Errorf(wire.Invalid, "a rollback needs the number of a version")
	}
	return e.switchFlow(&protocol.Switch{Flow: flow, Version: version})
}

// Disable keeps a flow's triggers from firing, and refuses starts that name no version. Open runs go on.
func (e *Engine) Disable(flow string) error {
	return e.switchFlow(&protocol.Switch{Flow: flow, Disabled: new(true)})
}

// Enable undoes Disable. Events that came meanwhile start nothing.
func (e *Engine) Enable(flow string) error {
	return e.switchFlow(&protocol.Switch{Flow: flow, Disabled: new(false)})
}

func (e *Engine) switchFlow(request *protocol.Switch) error {
	request.From = map[string]uint64{"": e.serial}
	_, err := e.append(protocol.FlowPartition(request.Flow), &protocol.Entry{Switch: request})
	return err
}
