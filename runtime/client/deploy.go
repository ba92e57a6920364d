package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// DeployOptions change what Deploy does.
type DeployOptions struct {
	// Base, if set, refuses the deploy unless this version is live; 0 means that none is.
	Base *int
	// Trial stores the version without making it live, so that it can be started by its number.
	Trial bool
}

// Deploy stores a flow file and makes it live. Unchanged content makes no new version. A BPMN
// file may hold several flows. The error of a file with faults is a definitions.Faults.
func (c *Client) Deploy(ctx context.Context, source []byte) ([]wire.Deployed, error) {
	return c.DeployWith(ctx, source, DeployOptions{})
}

// DeployWith is Deploy with options.
func (c *Client) DeployWith(ctx context.Context, source []byte, options DeployOptions) ([]wire.Deployed, error) {
	flows, err := c.compile(ctx, source)
	if err != nil {
		return nil, err
	}
	if err := bindKey(ctx, "deploy", flows[0].Flow, sha256.Sum256(source), options); err != nil {
		return nil, err
	}
	var deployed []wire.Deployed
	for _, flow := range flows {
		request := &protocol.Deploy{Flow: flow.Flow, Source: source, Plan: flow.Plan, Trial: options.Trial}
		if deployed == nil {
			request.Base = options.Base
		}
		if request.From, err = c.streamEnds(ctx, flow.Flow, flow.Streams); err != nil {
			return deployed, err
		}
		reply, err := c.change(ctx, protocol.FlowPartition(flow.Flow), "deploy "+flow.Flow, &protocol.Entry{Deploy: request})
		if err != nil {
			return deployed, err
		}
		deployed = append(deployed, *reply.Deployed)
	}
	return deployed, nil
}

// compile has a scheduler's process do the work, so that no client links the compilers. It returns at least one flow.
func (c *Client) compile(ctx context.Context, source []byte) ([]protocol.CompiledFlow, error) {
	var compiled protocol.Compiled
	request := source[:min(len(source), protocol.MaxCompileRequest)]
	err := c.link.Call(ctx, c.link.Namespace.Compile(), request, &compiled)
	switch {
	case err != nil:
		return nil, err
	case compiled.Error != nil:
		return nil, compiled.Error
	case len(compiled.Faults) > 0:
		return nil, compiled.Faults
	case len(compiled.Flows) == 0:
		return nil, wire.Errorf(wire.Internal, "the file compiled to no flow")
	}
	return compiled.Flows, nil
}

// streamEnds finds where streams end now: Braid's own, those that a version's triggers read, and those that
// earlier versions still do. What comes after is for that version, and what has come is for those before it.
func (c *Client) streamEnds(ctx context.Context, flow string, read []string) (map[string]uint64, error) {
	before, err := c.link.Ask(ctx, protocol.FlowPartition(flow), &protocol.Query{Streams: flow})
	if err != nil {
		return nil, err
	}
	const own = ""
	ends := map[string]uint64{}
	for _, key := range slices.Concat([]string{own}, read, before.Streams) {
		if _, known := ends[key]; known {
			continue
		}
		needed := key == own || slices.Contains(read, key)
		name := cmp.Or(key, c.link.Namespace.EventStream())
		stream, err := c.link.JetStream.Stream(ctx, name)
		switch {
		case errors.Is(err, jetstream.ErrStreamNotFound) && !needed:
			continue
		case errors.Is(err, jetstream.ErrStreamNotFound) && key != own:
			return nil, wire.Errorf(wire.Invalid, "a trigger of %q reads the stream %q, which does not exist", flow, name)
		case err != nil:
			const format = "cannot read the stream %s: %v; is braid serve running on this NATS server?"
			return nil, wire.Errorf(wire.Unavailable, format, name, err)
		case stream.CachedInfo().Config.Retention != jetstream.LimitsPolicy && needed:
			const format = "a trigger of %q reads the stream %q, which drops what has been consumed; " +
				"give the trigger a stream with limits retention, which may source this one"
			return nil, wire.Errorf(wire.Invalid, format, flow, name)
		}
		ends[key] = stream.CachedInfo().State.LastSeq
	}
	return ends, nil
}
