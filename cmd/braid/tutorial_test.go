//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
)

var (
	// A yaml block is saved under the name that the text before it gives.
	tutorialStep = regexp.MustCompile("(?s)Save this as `([^`]+)`.*?```yaml\n(.*?)```|```console\n(.*?)```")
	prompt       = regexp.MustCompile(`(?m)^\$ `)
	placeholder  = regexp.MustCompile(`<(run|task)>`)
	staysRunning = regexp.MustCompile(`^(braid serve|go run) `)
	// These only read, and are repeated until the run has come far enough.
	repeatable = regexp.MustCompile(`^braid (runs|explain|inbox --)`)
)

func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	address := fmt.Sprint("127.0.0.1:", testbed.FreePort(t))
	r := &reader{T: t, dir: t.TempDir(), ids: map[string]string{}, running: map[string]func(){}}
	r.env = append(os.Environ(), "BRAID_LISTEN="+address, "BRAID_SERVER=http://"+address, "BRAID_NATS_LISTEN=127.0.0.1:0")

	for _, step := range tutorialStep.FindAllStringSubmatch(strings.ReplaceAll(string(page), defaultListen, address), -1) {
		if step[1] != "" {
			require.NoError(t, os.WriteFile(filepath.Join(r.dir, step[1]), []byte(step[2]), 0o600))
		}
		for _, exchange := range prompt.Split(step[3], -1)[1:] {
			command, expected, _ := strings.Cut(exchange, "\n")
			r.enter(r.fill(command), r.pattern(r.fill(expected)))
		}
	}
	require.Len(t, r.ids, 2, "the tutorial shows a run and a task")
}

// A reader follows the tutorial.
type reader struct {
	*testing.T
	dir     string
	env     []string
	ids     map[string]string
	running map[string]func()
}

func (r *reader) fill(text string) string {
	for name, id := range r.ids {
		text = strings.ReplaceAll(text, "<"+name+">", id)
	}
	return text
}

// pattern matches output that has the expected lines in their order, among others.
func (r *reader) pattern(expected string) *regexp.Regexp {
	var lines []string
	for line := range strings.Lines(expected) {
		words := strings.Fields(regexp.QuoteMeta(line))
		lines = append(lines, "^ *"+strings.NewReplacer(" … ", " .*", " …", ".*", "…", ".*", " ", " +").Replace(strings.Join(words, " "))+"$")
	}
	return regexp.MustCompile("(?m)" + placeholder.ReplaceAllString(strings.Join(lines, "(?s:.+)"), `(?P<$1>\S+)`))
}

func (r *reader) enter(command string, expected *regexp.Regexp) {
	r.Log(command)
	if folder, ok := strings.CutPrefix(command, "cd "); ok {
		r.dir = filepath.Join(r.dir, folder)
		return
	}
	output := func() string {
		printed, err := r.shell(command).CombinedOutput()
		require.NoError(r, err, "%s", printed)
		return string(printed)
	}
	if staysRunning.MatchString(command) {
		output = r.start(command)
	}
	printed := output()
	if staysRunning.MatchString(command) || repeatable.MatchString(command) {
		defer func() {
			if r.Failed() {
				r.Log(printed)
			}
		}()
		testbed.Eventually(r, "it prints "+expected.String(), func() bool { printed = output(); return expected.MatchString(printed) })
	}
	require.Regexp(r, expected, printed)
	for group, id := range expected.FindStringSubmatch(printed)[1:] {
		r.ids[expected.SubexpNames()[group+1]] = id
	}
}

func (r *reader) shell(command string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", "exec "+command)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

// start kills an earlier process of the same command.
func (r *reader) start(command string) (output func() string) {
	if kill := r.running[command]; kill != nil {
		kill()
	}
	log, err := os.Create(filepath.Join(r.TempDir(), "log"))
	require.NoError(r, err)
	defer log.Close()
	cmd := r.shell(command)
	// "go run" has a child, so the whole group is killed.
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(r, cmd.Start())
	r.running[command] = func() {
		if cmd.ProcessState == nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			_ = cmd.Wait()
		}
	}
	r.Cleanup(r.running[command])
	return func() string {
		printed, err := os.ReadFile(log.Name())
		require.NoError(r, err)
		return string(printed)
	}
}
