// Package format1 opens what was stored in format 1: it converts a store once, archive chunks as they are read,
// and log entries as they are applied. Nothing else knows that format.
//
// Format 1 kept flows as source, so they are compiled here. Tests pin the plans, so a compiler that
// comes to read a file another way must keep the earlier reading for this package.
package format1

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

const (
	// progressKey holds the last index key whose records are converted.
	progressKey  = "upgrade"
	partitionKey = "partition"
	runsPerStep  = 500
	// restoredLease was the period of every lease that a late worker got back.
	restoredLease = 15 * time.Second
)

// A Step is a part of the conversion.
type Step struct {
	Changes scheduler.Changes
	// SetAside says which versions no longer compile.
	SetAside []error
}

// Holds reports whether a store is of format 1, or not yet wholly converted.
func Holds(store state.Reader) (_ bool, err error) {
	defer recoverTo(&err)
	stored, err := store.Get([]string{partitionKey})
	if err != nil {
		return false, err
	}
	return stored[0] != nil && readObject(stored[0])["rules"] == nil, nil
}

// Next returns the next part of a store's conversion, or nil if none is left. Commit each before asking
// for the next. A conversion that was cut short goes on where it stopped.
func Next(store state.Reader) (_ *Step, err error) {
	defer recoverTo(&err)
	if old, err := Holds(store); !old {
		return nil, err
	}
	c := &conversion{store: store}
	stored := c.get(partitionKey, progressKey)
	partition, done := readObject(stored[0]), string(stored[1])
	if flows := c.after(done, "F/", 1); len(flows) > 0 {
		c.flow(flows[0])
		c.put(progressKey, []byte(flows[0]))
	} else if listed := c.after(done, "s/", runsPerStep); len(listed) > 0 {
		c.runs(listed)
		c.put(progressKey, []byte(listed[len(listed)-1]))
	} else if refused := c.after(done, "x/", runsPerStep); len(refused) > 0 {
		c.refusals(refused)
		c.put(progressKey, []byte(refused[len(refused)-1]))
	} else {
		c.partition(partition)
		c.Changes.Delete = []string{progressKey}
	}
	return &c.Step, nil
}

type conversion struct {
	Step
	store state.Reader
}

func (c *conversion) get(keys ...string) [][]byte { return state.Must(c.store.Get(keys)) }

func (c *conversion) put(key string, value []byte) {
	c.Changes.Put = append(c.Changes.Put, scheduler.Pair{Key: key, Value: value})
}

// after returns the first index keys under a prefix that follow another key.
func (c *conversion) after(done, prefix string, limit int) []string {
	span := state.Prefix(prefix, limit)
	span.From = max(span.From, done+"\x00")
	if span.From >= span.To {
		return nil
	}
	return state.Must(c.store.Scan(span))
}

// partition gives each part its own counters.
func (c *conversion) partition(old object) {
	c.put("ids", old.take("seed", "serial").bytes())
	c.put("runs", old.take("last", "open", "dead").bytes())
	c.put("queues", old.take("types").bytes())
	c.put("outbox", old.take("rows", "published", "delivered").bytes())
	c.put("mailbox", old.take("sent", "received").bytes())
	c.put("routing", old.take("routing", "cursors").bytes())
	old["rules"] = msgp.AppendInt(nil, 1)
	settings := protocol.Settings{MaxValue: readInt(old["max"]), RestoredLease: restoredLease}
	delete(old, "max")
	old["settings"] = msgp.AppendBytes(nil, protocol.MustMarshal(settings))
	c.put(partitionKey, old.bytes())
}

// flow parts a flow's routes and schedules from its versions, and gives each version a plan.
func (c *conversion) flow(key string) {
	id, old := strings.TrimPrefix(key, "F/"), readObject(c.get(key)[0])
	c.put("L/"+id, old.take("eras", "listens").bytes())
	c.put("Z/"+id, old.take("since", "crons").bytes())
	c.put(key, old.bytes())
	for i := range len(readList(old["versions"])) {
		name := id + "/" + strconv.Itoa(i+1)
		source := state.Decode[record.Blob](name, c.get("S/" + name)[0])
		encoded, err := compile(id, source.Data)
		if err != nil {
			c.SetAside = append(c.SetAside, fmt.Errorf("version %d of %q: %w", i+1, id, err))
			continue
		}
		c.put("P/"+name, state.Must((&record.Blob{Data: encoded}).MarshalMsg(nil)))
	}
}

func compile(id string, source []byte) ([]byte, error) {
	flow, err := compiler.FlowIn(plan.FirstEdition, id, source)
	if err != nil {
		return nil, err
	}
	return flow.Encode()
}

// runs converts those that some keys of the status index name.
func (c *conversion) runs(listed []string) {
	ids := make([]string, len(listed))
	for i, each := range listed {
		ids[i] = key.Last(each)
	}
	var pages []string
	for i, old := range c.get(ids...) {
		header, steps := convertHeader(old)
		if steps > 0 {
			c.put(ids[i], header)
		}
		for n := 1; n*stepsPerPage < steps; n++ {
			pages = append(pages, "p"+ids[i]+"/"+strconv.Itoa(n))
		}
	}
	for keys := range slices.Chunk(pages, state.KeysPerRead) {
		for i, old := range c.get(keys...) {
			c.put(keys[i], convertPage(old))
		}
	}
}

// refusals lists each by its flow too.
func (c *conversion) refusals(keys []string) {
	for i, stored := range c.get(keys...) {
		flow, _, err := msgp.ReadStringBytes(readObject(stored)["f"])
		check(err)
		c.Changes.Add = append(c.Changes.Add, "y/"+flow+"/"+key.Last(keys[i]))
	}
}

// chunkStart begins every chunk of format 1.
var chunkStart = msgp.AppendInt(msgp.AppendString(msgp.AppendMapHeader(nil, 2), "format"), 1)

// Chunk returns a chunk of the archive in today's format.
func Chunk(stored []byte) (_ []byte, err error) {
	defer recoverTo(&err)
	if !bytes.HasPrefix(stored, chunkStart) {
		return stored, nil
	}
	chunk := state.Decode[record.Chunk]("chunk", stored)
	chunk.Format = scheduler.Version
	for i := range chunk.Runs {
		run := &chunk.Runs[i]
		run.Header, _ = convertHeader(run.Header)
		for j, each := range run.Records {
			if strings.HasPrefix(each.Key, "p") {
				run.Records[j].Data = convertPage(each.Data)
			}
		}
	}
	return chunk.MarshalMsg(nil)
}
