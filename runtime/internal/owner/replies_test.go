package owner

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/store/memstore"
	"github.com/braidflow/braid/runtime/wire"
)

func TestAnIDThatIsReusedForAnotherRequestIsRefused(t *testing.T) {
	kinds := map[string]func(run string) protocol.Entry{
		"start": func(string) protocol.Entry { return startOf("f") },
		"two starts": func(string) protocol.Entry {
			return protocol.Entry{Starts: append(startOf("f").Starts, startOf("f").Starts...)}
		},
		"deploy": func(string) protocol.Entry { return deployOf(neighbour()) },
		"command": func(run string) protocol.Entry {
			return protocol.Entry{Command: &protocol.Command{Command: wire.Command{Action: wire.Pause, Run: run}}}
		},
	}
	for _, pair := range [][2]string{{"start", "command"}, {"command", "start"}, {"start", "two starts"}, {"command", "deploy"}, {"deploy", "command"}} {
		t.Run(pair[0]+" and then "+pair[1], func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			var second protocol.Entry
			var runs []wire.Run
			requireRefused := func() {
				s.post(home, &second)
				_, err := s.request(second)
				require.ErrorIs(t, err, wire.KeyReused)
				require.Equal(t, runs, s.ask(protocol.Query{Runs: &wire.RunFilter{}}).Runs)
			}
			s.mustServe(func() {
				s.mustRequest(deployOf("f"))
				run := s.mustRequest(startOf("f")).Starts[0].Run
				first := kinds[pair[0]](run)
				second = kinds[pair[1]](run)
				first.ID, second.ID = "one", "one"
				s.post(home, &first)
				s.mustRequest(first)
				runs = s.ask(protocol.Query{Runs: &wire.RunFilter{}}).Runs
				requireRefused()
			})
			s.mustServe(requireRefused)

			// The whole log is applied again.
			s.Store = memstore.New()
			s.mustServe(requireRefused)

			// A receipt of format 1 does not say what it answers.
			s.rewrite(home, "Y/", func(fields map[string]any) {
				require.Contains(t, fields, "q")
				delete(fields, "q")
			})
			s.mustServe(requireRefused)
		})
	}
}
