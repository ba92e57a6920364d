package deployments

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
)

const flow = `
flow: job
nodes:
  gate: {type: wait, with: {signal: go}}
  call: {needs: gate, type: http, ref: "%s"}
output: ${nodes.call.body}
`

// Each deployment's commands, variables and files are used as they stand, apart from addresses and folders.
func TestDeploymentsRunAsPlainProcesses(t *testing.T) {
	bin := t.TempDir()
	for name, source := range map[string]string{"braid": "../cmd/braid", "nats-server": "github.com/nats-io/nats-server/v2"} {
		output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(bin, name), source).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served") }))
	defer service.Close()

	for name, containers := range map[string]func(*testing.T) []container{"Compose": fromCompose, "Kubernetes": fromKubernetes, "systemd": fromSystemd} {
		t.Run(name, func(t *testing.T) {
			braids := start(t, containers(t))
			first := braids[0]
			first.ask(fmt.Sprintf(flow, service.URL), "deploy", "-")
			run := first.ask("", "start", "job")
			first.stop()

			// Another scheduler takes the run over; where there is none, the first comes back.
			next := braids[min(1, len(braids)-1)]
			if next == first {
				first.start()
			} else {
				require.Len(t, braids, 3, "two schedulers and a worker")
			}
			next.ask("", "signal", run, "go")
			require.Contains(t, next.ask("", "show", run, "--wait", "--json"), `"output":"served"`)
			braids[len(braids)-1].stop()
		})
	}
}

type process struct {
	*testing.T
	container
	// local moves a text's addresses to free loopback ports, and its paths to a temporary folder.
	local func(string) string
	// port is the one on which the container takes clients.
	port string
	cmd  *exec.Cmd
}

// start returns the processes that are Braid's.
func start(t *testing.T, containers []container) (braids []*process) {
	free := func() string { return fmt.Sprint(testbed.FreePort(t)) }
	shared := []string{"4222", free(), "8222", free(), "6379", free()}
	var hosts []string
	for _, c := range containers {
		if c.host != "" {
			hosts = append(hosts, "//"+c.host+":", "//127.0.0.1:", "@"+c.host+":", "@127.0.0.1:")
		}
	}
	for _, c := range containers {
		root, p := t.TempDir(), &process{T: t, container: c}
		rules := append(append([]string{"0.0.0.0", "127.0.0.1", "8080", free(), "/data", root + "/data", "/etc/", root + "/etc/", "/var/", root + "/var/"}, shared...), hosts...)
		p.local = strings.NewReplacer(rules...).Replace
		for _, folder := range []string{"/data", "/etc/braid/flows", "/etc/nats", "/etc/redis"} {
			require.NoError(t, os.MkdirAll(p.local(folder), 0o700))
		}
		for target, source := range c.files {
			require.NoError(t, os.WriteFile(p.local(target), []byte(p.local(read(t, source))), 0o600))
		}
		switch filepath.Base(c.command[0]) {
		case "nats-server":
			p.port, p.command = "4222", append(p.command, "--addr", "127.0.0.1")
		case "redis-server":
			p.port, p.command = "6379", append(p.command, "--bind", "127.0.0.1")
		default:
			p.port, braids = "8080", append(braids, p)
		}
		p.start()
	}
	return braids
}

func (p *process) start() {
	p.cmd = exec.Command(filepath.Base(p.command[0]))
	for _, word := range p.command[1:] {
		p.cmd.Args = append(p.cmd.Args, p.local(word))
	}
	// These stand for the default addresses, and give way to what the deployment sets.
	p.cmd.Env = []string{p.local("BRAID_LISTEN=127.0.0.1:8080"), "BRAID_NATS_LISTEN=127.0.0.1:0"}
	for name, value := range p.env {
		p.cmd.Env = append(p.cmd.Env, name+"="+p.local(value))
	}
	p.cmd.Stdout = p.Output()
	p.cmd.Stderr = p.cmd.Stdout
	require.NoError(p, p.cmd.Start())
	cmd := p.cmd
	p.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })

	testbed.Eventually(p, cmd.String()+" listens", func() bool {
		conn, err := net.Dial("tcp", p.local("127.0.0.1:"+p.port))
		return err == nil && conn.Close() == nil
	})
	for _, probe := range p.probes {
		testbed.Eventually(p, "the probe "+probe+" passes", func() bool {
			response, err := http.Get(p.local("http://127.0.0.1:" + probe))
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
		})
	}
}

func (p *process) stop() {
	require.NoError(p, p.cmd.Process.Signal(syscall.SIGTERM))
	require.NoError(p, p.cmd.Wait(), "SIGTERM is a graceful stop")
}

// ask runs a client command against the process.
func (p *process) ask(input string, args ...string) string {
	ctx, cancel := context.WithTimeout(p.Context(), testbed.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "braid", args...)
	cmd.Env = []string{p.local("BRAID_SERVER=http://127.0.0.1:8080"), "BRAID_TOKEN=" + adminToken}
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), p.Output()
	output, err := cmd.Output()
	require.NoError(p, err, cmd.String())
	return strings.TrimSpace(string(output))
}
