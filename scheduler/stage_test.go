package scheduler_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/rawlog"
	"github.com/braidflow/braid/runtime/flowtest"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// A stage performs the commands of one scene. Runs are called r1, r2 and so on, in the order in
// which they began. A task of the type "echo" returns its parameters unless a mock says otherwise.
type stage struct {
	*flowtest.Engine
	rawlog.Access
	t     *testing.T
	began time.Time
	// flow is the one that was deployed last.
	flow    string
	runs    []string
	mocks   map[string][]flowtest.Mock
	printed []string
	// called and told count the calls and lifecycle events that have been printed.
	called, told int
}

// A request is the words of a command: those like name=value are options.
type request struct {
	words   []string
	options map[string]string
}

func (r request) word(n int) string { return append(r.words, "", "", "")[n] }

func (r request) number(name string) int {
	n, _ := strconv.Atoi(r.options[name])
	return n
}

func (r request) data(n int) wire.JSON { return wire.JSON(cmp.Or(r.word(n), "null")) }

func newStage(t *testing.T, config flowtest.Config) *stage {
	config.Now = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	s := &stage{Engine: flowtest.New(config), t: t, began: config.Now, mocks: map[string][]flowtest.Mock{}}
	s.Access = rawlog.Of(s.Engine)
	s.Handle("echo", echoExecutor)
	return s
}

func (s *stage) printf(format string, args ...any) {
	s.printed = append(s.printed, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (s *stage) perform(command, body string) []string {
	r := request{options: map[string]string{}}
	for word := range strings.FieldsSeq(command) {
		if name, value, ok := strings.Cut(word, "="); ok {
			r.options[name] = value
		} else {
			r.words = append(r.words, word)
		}
	}
	s.printed = nil
	if show := sights[r.words[0]]; show != nil {
		show(s, r)
	} else if refused, ok := errors.AsType[*wire.Error](s.change(r, body)); ok {
		s.printf("%s: %s", refused.Code, refused.Message)
	}
	for _, call := range s.Calls[s.called:] {
		s.printf("%s %s calls %s%s %s", s.since(call.Time), call.Run, call.Node, unless(call.Attempt == 1, " again"), call.With)
	}
	s.called = len(s.Calls)
	for _, run := range s.Runs("") {
		if !slices.Contains(s.runs, run.ID) {
			s.runs = append(s.runs, run.ID)
		}
	}
	for i := range s.printed {
		for n, id := range s.runs {
			s.printed[i] = strings.ReplaceAll(s.printed[i], id, "r"+strconv.Itoa(n+1))
		}
	}
	return s.printed
}

func unless(omit bool, text string) string {
	if omit {
		return ""
	}
	return text
}

func (s *stage) since(at time.Time) string {
	return "+" + at.Sub(s.began).Truncate(time.Second).String()
}

func (s *stage) run(name string) string {
	n, err := strconv.Atoi(strings.TrimPrefix(name, "r"))
	require.NoError(s.t, err)
	require.LessOrEqual(s.t, n, len(s.runs))
	return s.runs[n-1]
}

func (s *stage) duration(text string) time.Duration {
	duration, err := calendar.ParseDuration(cmp.Or(text, "0"))
	require.NoError(s.t, err)
	return duration
}

func (s *stage) change(r request, body string) (err error) {
	switch verb := r.words[0]; verb {
	case "deploy":
		s.flow = r.word(1)
		if !strings.HasPrefix(body, "  <") {
			body = "  flow: " + s.flow + "\n" + body
		}
		deployed, err := s.Deploy([]byte(body))
		require.NoError(s.t, err)
		if deployed[0].Version > 1 || !deployed[0].Created {
			s.printf("version %d%s", deployed[0].Version, unless(deployed[0].Created, ", unchanged"))
		}
	case "rollback":
		return s.Rollback(s.flow, r.number("version"))
	case "disable":
		return s.Disable(s.flow)
	case "enable":
		return s.Enable(s.flow)
	case "start":
		var id string
		start := flowtest.Start{Flow: cmp.Or(r.options["flow"], s.flow), Input: r.data(1), Key: r.options["key"], Version: r.number("version")}
		if id, err = s.StartWith(start); slices.Contains(s.runs, id) {
			s.printf("%s exists", id)
		}
	case "emit":
		require.NoError(s.t, s.Emit(flowtest.Event{Name: r.word(1), Data: r.data(2), ID: r.options["id"]}))
	case "mock":
		s.mock(r)
	case "unmock":
		delete(s.mocks, r.word(1))
		s.Mock(r.word(1))
	case "report":
		call := s.lastCall(s.run(r.word(1)), r.word(2))
		return s.Report(wire.Report{Token: call.Token, Output: r.data(3), Error: r.options["error"], Permanent: true})
	case "workers":
		s.SetWorkers(r.word(1) == "on")
	case "advance":
		s.Advance(s.duration(r.word(1)))
	case "outage":
		s.Outage(s.duration(r.word(1)))
	case "archive":
		s.Archive()
	case "expire":
		for n := range protocol.Partitions {
			_, err = s.Append(n, &protocol.Entry{Expire: s.Now().Add(-s.duration(r.word(1)))})
		}
	case "limits":
		s.lowerLimits(r)
	case "redrive":
		s.printf("%d retried", s.RetryDeadLetters(s.flow, r.word(1)))
	default:
		return s.Do(r.options["user"], *s.command(r))
	}
	return err
}

// lowerLimits begins new terms, so that a scene can reach a limit with few runs.
func (s *stage) lowerLimits(r request) {
	own := protocol.Own{Rules: scheduler.Version, Settings: protocol.DefaultSettings()}
	own.MaxDescendants = cmp.Or(r.number("descendants"), own.MaxDescendants)
	own.MaxChain = cmp.Or(r.number("chain"), own.MaxChain)
	own.MaxReturns = cmp.Or(r.number("returns"), own.MaxReturns)
	own.FairFlows = r.options["lanes"] != "off"
	for n := range protocol.Partitions {
		_, err := s.Append(n, &protocol.Entry{Own: &own})
		require.NoError(s.t, err)
	}
}

// command reads "ACTION RUN NAME DATA", and a migration's version=N and map=OLD:NEW,OLD:NEW.
func (s *stage) command(r request) *wire.Command {
	command := &wire.Command{
		Action: wire.Action(r.word(0)), Run: s.run(r.word(1)), Name: r.word(2), Data: r.data(3),
		Version: r.number("version"), Mapping: map[string]string{},
	}
	for pair := range strings.SplitSeq(r.options["map"], ",") {
		if old, next, ok := strings.Cut(pair, ":"); ok {
			command.Mapping[old] = next
		}
	}
	return command
}

// mock adds to a node's mocks: "hold", "callback", "fail" (for good), "flake" (to be retried), or an output.
func (s *stage) mock(r request) {
	node := r.word(1)
	mock := flowtest.Mock{Attempt: r.number("attempt"), Call: r.number("call"), Takes: s.duration(r.options["takes"])}
	if r.options["item"] != "" {
		mock.Item = new(r.number("item"))
	}
	switch r.word(2) {
	case "hold":
		mock.Hold = true
	case "callback":
		mock.Err = executors.ErrCallback
	case "fail":
		mock.Err = executors.Permanent(errors.New("broken"))
	case "flake":
		mock.Err = executors.RetryAfter(s.duration(r.options["after"]), errors.New("busy"))
	case "":
		mock.Func = func(call flowtest.Call) (any, error) { return call.With, nil }
	default:
		mock.Output = r.data(2)
	}
	s.mocks[node] = append(s.mocks[node], mock)
	s.Mock(node, s.mocks[node]...)
}

func (s *stage) lastCall(run, node string) flowtest.Call {
	for _, call := range slices.Backward(s.Calls) {
		if call.Run == run && call.Node == node {
			return call
		}
	}
	s.t.Fatalf("%s has not been called", node)
	return flowtest.Call{}
}
