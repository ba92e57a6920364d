package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/testbed"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"braid": main, "echo-worker": echoWorker})
}

// echoWorker returns each func node's "with". It also answers requests on the subject "echo".
func echoWorker() {
	echo := executors.Func(func(_ context.Context, task *executors.Task) (any, error) {
		if task.Ref == "refuse" {
			return nil, executors.Permanent(fmt.Errorf("refused %s", task.With))
		}
		return task.With, nil
	})
	conn, err := nats.Connect(os.Getenv("BRAID_NATS"))
	if err == nil {
		_, err = conn.Subscribe("echo", func(msg *nats.Msg) { _ = msg.Respond(msg.Data) })
	}
	if err == nil {
		err = executors.Serve(os.Getenv("BRAID_NATS"), map[string]executors.Executor{"func": echo})
	}
	if err != nil {
		panic(err)
	}
}

func TestScripts(t *testing.T) { testscript.Run(t, scriptParams(t, "testdata/script")) }

// startService answers with the path. It reports on a callback, and holds /held until /release is called.
// It is also a collector of traces, and /spans gives what it has been sent, as text and in hex.
func startService(t *testing.T) *httptest.Server {
	mux, released := http.NewServeMux(), make(chan struct{})
	mux.HandleFunc("/release", func(http.ResponseWriter, *http.Request) { close(released) })
	mux.HandleFunc("/held", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
		case <-r.Context().Done():
		}
	})
	exports := make(chan []byte, 100)
	mux.HandleFunc("/v1/traces", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		exports <- body
	})
	mux.HandleFunc("/spans", func(w http.ResponseWriter, _ *http.Request) {
		for len(exports) > 0 {
			fmt.Fprintf(w, "%q %[1]x\n", <-exports)
		}
	})
	mux.Handle("/absent", http.NotFoundHandler())
	mux.HandleFunc("/crm/", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, r.URL.Path, r.Header.Get("Authorization"), r.Header.Get("Traceparent"))
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if callback := r.Header.Get("Braid-Callback-Url"); callback != "" {
			report := fmt.Sprintf(`{"token": %q, "output": "called back"}`, r.Header.Get("Braid-Task-Token"))
			if response, err := http.Post(callback, "application/json", strings.NewReader(report)); err == nil {
				response.Body.Close()
			}
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"path": %q}`, r.URL.Path)
	})
	service := httptest.NewServer(mux)
	t.Cleanup(service.Close)
	return service
}

// scriptParams keeps every script off the default ports.
func scriptParams(t *testing.T, dir string) testscript.Params {
	service := startService(t)
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("BRAID_LISTEN", "127.0.0.1:0")
			env.Setenv("BRAID_NATS_LISTEN", "127.0.0.1:0")
			env.Setenv("BRAID_SERVER", fmt.Sprint("http://127.0.0.1:", testbed.FreePort(t)))
			env.Setenv("BRAID_SYNC", "interval")
			env.Setenv("BRAID_SECRET_SERVICE", service.URL)
			env.Values[processes{}] = map[string]*process{}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"spawn": spawn, "await": await, "terminate": terminate, "finish": finish, "serve": serve, "capture": capture, "eventually": eventually, "get": get,
			"redis": func(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv(args[0], testbed.StartRedis(t).URL) },
			"nats":  func(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv(args[0], testbed.StartNATS(t).URL) },
			"certificate": func(ts *testscript.TestScript, _ bool, _ []string) {
				files := testbed.Certificate(t)
				ts.Setenv("CERT", files.Cert)
				ts.Setenv("KEY", files.Key)
			},
		},
	}
}

type processes struct{}

// A process runs beside a script, and writes all its output to NAME.log.
type process struct {
	*exec.Cmd
	ended chan struct{}
}

func processOf(ts *testscript.TestScript) map[string]*process {
	return ts.Value(processes{}).(map[string]*process)
}

// spawn NAME [VARIABLE=VALUE...] COMMAND...
func spawn(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.Create(ts.MkAbs(args[0] + ".log"))
	ts.Check(err)
	defer log.Close()
	p := &process{exec.Command("env", args[1:]...), make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr = ts.MkAbs("."), log, log
	for _, name := range []string{"PATH", "TMPDIR", "BRAID_LISTEN", "BRAID_NATS_LISTEN", "BRAID_SERVER", "BRAID_SYNC", "BRAID_SECRET_SERVICE"} {
		p.Env = append(p.Env, name+"="+ts.Getenv(name))
	}
	ts.Check(p.Start())
	go func() { _ = p.Wait(); close(p.ended) }()
	ts.Defer(func() { _ = p.Process.Kill(); <-p.ended })
	processOf(ts)[args[0]] = p
}

func poll(ts *testscript.TestScript, holds func() bool, failure func() string) {
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(testbed.Patience); !holds(); <-ticker.C {
		if time.Now().After(deadline) {
			ts.Fatalf("%s", failure())
		}
	}
}

// await NAME PATTERN [VARIABLE] waits until a process prints something, and keeps the pattern's group.
func await(ts *testscript.TestScript, _ bool, args []string) {
	var match []string
	failure := func() string {
		return fmt.Sprintf("%s did not print %s:\n%s", args[0], args[1], ts.ReadFile(args[0]+".log"))
	}
	poll(ts, func() bool {
		over := false
		select {
		case <-processOf(ts)[args[0]].ended:
			over = true
		default:
		}
		if match = regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile(args[0] + ".log")); match == nil && over {
			ts.Fatalf("%s", failure())
		}
		return match != nil
	}, failure)
	if len(args) > 2 {
		ts.Setenv(args[2], match[1])
	}
}

// terminate NAME sends SIGTERM.
func terminate(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(processOf(ts)[args[0]].Process.Signal(syscall.SIGTERM))
}

// finish NAME [term] waits for a process to end, which must be in success unless the command is negated.
func finish(ts *testscript.TestScript, negated bool, args []string) {
	p := processOf(ts)[args[0]]
	if len(args) > 1 {
		terminate(ts, false, args)
	}
	select {
	case <-p.ended:
	case <-time.After(testbed.Patience):
		ts.Fatalf("%s did not end:\n%s", args[0], ts.ReadFile(args[0]+".log"))
	}
	if p.ProcessState.Success() == negated {
		ts.Fatalf("%s ended with %v:\n%s", args[0], p.ProcessState, ts.ReadFile(args[0]+".log"))
	}
}

// serve NAME FLAG... starts a server, and points the script's clients at it. NAME_nats is its NATS URL.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	spawn(ts, false, append([]string{args[0], "braid", "serve"}, args[1:]...))
	await(ts, false, []string{args[0], `^  (?:API|Health).* (https?://\S+)$`, "BRAID_SERVER"})
	await(ts, false, []string{args[0], `^  NATS +(\S+)$`, args[0] + "_nats"})
}

// capture VARIABLE PATTERN keeps the pattern's group from the last command's output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// eventually PATTERN COMMAND... repeats a command until its output matches.
func eventually(ts *testscript.TestScript, _ bool, args []string) {
	poll(ts, func() bool {
		return ts.Exec(args[1], args[2:]...) == nil && regexp.MustCompile("(?m)"+args[0]).MatchString(ts.ReadFile("stdout"))
	}, func() string { return strings.Join(args[1:], " ") + " never printed " + args[0] })
}

// get URL prints a reply's status and body.
func get(ts *testscript.TestScript, _ bool, args []string) {
	response, err := http.Get(args[0])
	ts.Check(err)
	defer response.Body.Close()
	fmt.Fprintln(ts.Stdout(), response.Status)
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
}
