package golden

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler"
)

var (
	pattern = flag.String("logs", "testdata/*/*.json.gz", "the logs to replay")
	record  = flag.Bool("record", false, "first write down the answers of the logs that have none")
)

// Each log is replayed into an empty store, and from each store that its own release wrote.
func TestLogsReplayAsTheyWereRecorded(t *testing.T) {
	paths := must(filepath.Glob(*pattern))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			logs := must(Load(path))
			if *record && logs[0].Entries[0].Outcome == nil {
				for _, log := range logs {
					writeDown(t, log)
				}
				require.NoError(t, Save(path, logs))
			}
			for _, log := range logs {
				for _, from := range append(log.Stores, Store{}) {
					check(t, log, from)
				}
			}
		})
	}
}

func TestEveryVersionOfTheRulesHasLogs(t *testing.T) {
	for version := 1; version <= scheduler.Version; version++ {
		require.NotEmpty(t, must(filepath.Glob(fmt.Sprintf("testdata/rules-%d/*", version))), "version %d", version)
	}
}

func writeDown(t *testing.T, log *Log) {
	r, quarter := newReplay(t, log, Store{}), max(len(log.Entries)/4, 1)
	for i := range log.Entries {
		log.Entries[i].Outcome = r.apply(i)
		if i == quarter || i == 2*quarter {
			log.Entries[i].Reads = r.survey()
			log.Stores = append(log.Stores, r.dump())
		}
	}
}

func check(t *testing.T, log *Log, from Store) {
	r := newReplay(t, log, from)
	require.Empty(t, r.ledger.SetAside)
	same := func(recorded, got []byte, index int, what string) {
		require.Equal(t, indented(recorded), indented(got),
			"partition %d from %d, entry %d: %.500s", log.Partition, from.Position, index+1, what)
	}
	for i := max(from.Position-1, 0); i < len(log.Entries); i++ {
		entry := log.Entries[i]
		if i >= from.Position {
			same(entry.Outcome, r.apply(i), i, entry.Entry)
		}
		for _, read := range entry.Reads {
			var query protocol.Query
			require.NoError(t, json.Unmarshal(read.Query, &query))
			same(read.Answer, must(json.Marshal(r.ask(&query))), i, string(read.Query))
		}
	}
}

// indented sorts the keys, and keeps every digit.
func indented(data []byte) string {
	return string(must(json.MarshalIndent(jsonvalue.MustDecode(data), "", " ")))
}
