// Package golden keeps logs with what each entry led to when they were recorded.
// Its test holds every later release to the same answers.
package golden

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"time"
)

// A Log is that of one partition.
type Log struct {
	Partition int      `json:"partition"`
	Archive   [][]byte `json:"archive"`
	Entries   []Entry  `json:"entries"`
	// Stores are what the store held on the way.
	Stores []Store `json:"stores"`
}

// An Entry is one message of a log.
type Entry struct {
	Time  time.Time `json:"time"`
	Entry string    `json:"entry"`
	// Outcome is the reply and the effects, and Reads are some queries that were answered next.
	Outcome json.RawMessage `json:"outcome,omitempty"`
	Reads   []Read          `json:"reads,omitempty"`
}

// A Read is a query with its answer.
type Read struct {
	Query  json.RawMessage `json:"query"`
	Answer json.RawMessage `json:"answer"`
}

// A Store is all that a partition held after the entry at a position.
type Store struct {
	Position int               `json:"position"`
	Records  map[string][]byte `json:"records"`
	Index    []string          `json:"index"`
}

// Load reads the logs of one installation.
func Load(path string) (logs []*Log, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return logs, json.NewDecoder(unpacked).Decode(&logs)
}

// Save writes what Load reads.
func Save(path string, logs []*Log) error {
	var data bytes.Buffer
	packed, _ := gzip.NewWriterLevel(&data, gzip.BestCompression) // the level is valid
	if err := errors.Join(json.NewEncoder(packed).Encode(logs), packed.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o644)
}
