package executors_test

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/wire"
)

func TestAWorkerProcessDrainsOnSIGTERM(t *testing.T) {
	b := startEngine(t)
	program := filepath.Join(t.TempDir(), "worker")
	built, err := exec.Command("go", "build", "-o", program, "./testdata/worker").CombinedOutput()
	require.NoError(t, err, "%s", built)
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	process := exec.CommandContext(ctx, program, b.NATSURL)
	stdin, err := process.StdinPipe()
	require.NoError(t, err)
	output, err := process.StdoutPipe()
	require.NoError(t, err)
	process.Stderr = process.Stdout
	require.NoError(t, process.Start())
	lines := bufio.NewScanner(output)
	await := func(text string) {
		for !strings.Contains(lines.Text(), text) {
			require.True(t, lines.Scan(), "the worker never said %q", text)
		}
	}

	id := b.MustStart(b.MustDeploy("flow: held\nnodes: {work: {type: func, ref: hold}}\noutput: ${nodes.work}"), nil)
	await("holding")
	require.NoError(t, process.Process.Signal(syscall.SIGTERM))
	await("draining")
	_, err = io.WriteString(stdin, "finished\n")
	require.NoError(t, err)
	require.NoError(t, process.Wait())
	run := b.MustGet(id)
	require.Equal(t, wire.Completed, run.Status)
	require.JSONEq(t, `"finished\n"`, string(run.Output))
}

func TestAWorkerProgramLinksNoServer(t *testing.T) {
	t.Parallel()
	linked := func(packages ...string) string {
		listed, err := exec.Command("go", append([]string{"list", "-deps"}, packages...)...).CombinedOutput()
		require.NoError(t, err, "%s", listed)
		return string(listed)
	}
	worker := linked("./testdata/worker", "./httpcall", "./mq", "../runtime/client")
	server := linked("../runtime/engine", "../runtime/tracing", "../runtime/console")
	for _, heavy := range []string{"nats-server", "pebble", "go-redis", "franz-go", "amqp091", "otel/sdk", "runtime/console"} {
		require.Contains(t, server, heavy)
		require.NotContains(t, worker, heavy)
	}
	worker = linked(".", "./local")
	for _, language := range []string{"braid/internal/compiler", "braid/internal/expression"} {
		require.Contains(t, server, language)
		require.NotContains(t, worker, language)
	}
}
