package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// A shelf holds files whose bytes are their names.
type shelf struct {
	*testbed.Braid
	t *testing.T
}

func (s shelf) put(name string) wire.File {
	file, err := s.Upload(s.t.Context(), name, "", strings.NewReader(name))
	require.NoError(s.t, err)
	return file
}

func (s shelf) requireKept(files ...wire.File) {
	for _, file := range files {
		reader, err := s.Open(s.t.Context(), file)
		require.NoError(s.t, err)
		data, err := io.ReadAll(reader)
		require.NoError(s.t, errors.Join(err, reader.Close()))
		require.Equal(s.t, file.Name, string(data))
	}
}

// awaitGone takes the shortest grace, of 30 s.
func (s shelf) awaitGone(file wire.File) {
	testbed.Eventually(s.t, file.Name+" is gone", func() bool {
		time.Sleep(100 * time.Millisecond)
		_, err := s.Stat(s.t.Context(), file.ID)
		return errors.Is(err, wire.NotFound)
	})
}

// holdInEveryWay returns files that are each held by one thing, which retention does not end.
func (s shelf) holdInEveryWay() (held []wire.File) {
	put := func(name string) wire.File {
		held = append(held, s.put(name))
		return held[len(held)-1]
	}
	park := s.MustDeploy(`{flow: park, nodes: {gate: {type: wait, with: {signal: go}}}}`)
	s.MustStart(park, put("open"))
	s.MustStart(park, []any{strings.Repeat("x", 400<<10), put("in a large value")})
	escaped := strings.Replace(string(protocol.MustMarshal(put("escaped"))), `"$file":`, `"\u0024file" : `, 1)
	s.MustStart(park, wire.JSON(escaped))

	broken := s.MustDeploy(`{flow: broken, nodes: {a: {type: set, with: "${input.name.x + 1}"}}}`)
	s.MustEnd(s.MustStart(broken, put("failed")), wire.Failed)
	cached := s.MustDeploy(`{flow: cached, nodes: {a: {type: echo, with: "${input}", cache: {for: 1h}}}}`)
	s.MustEnd(s.MustStart(cached, put("cached")), wire.Completed)

	s.MustDeploy(`{flow: gather, triggers: [{event: part, debounce: {quiet: 1h}}], nodes: {a: {type: set, with: 1}}}`)
	require.NoError(s.t, s.Emit(s.t.Context(), "part", put("gathered")))
	s.MustDeploy(fmt.Sprintf("flow: fixed\nnodes:\n  a:\n    type: echo\n    with: {n: '${input.n}', logo: %s}",
		protocol.MustMarshal(put("in a flow"))))
	return held
}

func TestAFileLivesAsLongAsSomethingHoldsIt(t *testing.T) {
	t.Parallel()
	testbed.BothStores(t, func(t *testing.T, config engine.Config) {
		config = shortMargin(config)
		config.Retention = time.Second
		echo := func(_ context.Context, task *executors.Task) (any, error) { return task.With, nil }
		config.Executors = map[string]executors.Executor{"echo": executors.Func(echo)}
		s := shelf{testbed.Start(t, config), t}
		held := s.holdInEveryWay()

		orphan, used := s.put("orphan"), s.put("used")
		s.MustEnd(s.MustStart(s.MustDeploy(`{flow: pass, nodes: {a: {type: set, with: "${input}"}}}`), used), wire.Completed)
		s.awaitGone(orphan)
		s.awaitGone(used)
		s.requireKept(held...)
		testbed.Eventually(t, "only the held files are on the disk", func() bool {
			left, _ := filepath.Glob(filepath.Join(config.DataDir, "files", "braid", "files", "*"))
			return len(left) == len(held)
		})
	})
}
