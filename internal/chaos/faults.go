//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/braidflow/braid/internal/process"
)

// leadIn lets work get under way before a round's faults.
const leadIn = 500 * time.Millisecond

// A harm is done to a member, and returns what mends it.
type harm struct {
	name string
	// onRelays harms need a member that has some.
	onRelays bool
	do       func(*member) (mend func() error)
}

var harms = []harm{
	{"kill -9", false, func(m *member) func() error {
		m.End(syscall.SIGKILL)
		return m.Start
	}},
	{"SIGTERM", false, func(m *member) func() error {
		m.End(syscall.SIGTERM)
		return m.Start
	}},
	{"SIGSTOP", false, func(m *member) func() error {
		err := m.Signal(syscall.SIGSTOP)
		return func() error { return cmp.Or(err, m.Signal(syscall.SIGCONT)) }
	}},
	// Connections are cut again and again, so also while they are being set up.
	{"cut", true, func(m *member) func() error {
		cutting, stop := context.WithCancel(context.Background())
		go func() {
			for more := true; more; more = process.Pause(cutting, rand.N(2*time.Second)) == nil {
				for _, relay := range m.relays {
					relay.Cut()
				}
			}
		}()
		return func() error {
			stop()
			return nil
		}
	}},
	// What was on its way arrives late.
	{"stall", true, func(m *member) func() error {
		var thaws []func()
		for _, relay := range m.relays {
			thaws = append(thaws, relay.Freeze())
		}
		return func() error {
			for _, thaw := range thaws {
				thaw()
			}
			return nil
		}
	}},
}

type fault struct {
	harm
	victim *member
}

func (f fault) kind() string { return f.name + " " + f.victim.role }

// A round is faults that begin and end together.
type round struct {
	faults []fault
	hold   time.Duration
}

func (r round) String() string {
	var names []string
	for _, f := range r.faults {
		names = append(names, f.name+" "+f.victim.Name)
	}
	return fmt.Sprint(strings.Join(names, " and "), " for ", r.hold.Round(100*time.Millisecond))
}

// plan goes through every kind of fault before it repeats one.
func plan(o options, members []*member) (rounds []round, err error) {
	only, err := regexp.Compile(o.only)
	if err != nil {
		return nil, err
	}
	byKind := map[string][]fault{}
	for _, m := range members {
		for _, h := range harms {
			if f := (fault{h, m}); only.MatchString(f.kind()) && (!h.onRelays || m.relays != nil) {
				byKind[f.kind()] = append(byKind[f.kind()], f)
			}
		}
	}
	kinds := slices.Sorted(maps.Keys(byKind))
	random := rand.New(rand.NewPCG(o.seed, 0))
	if kinds == nil {
		return nil, fmt.Errorf("no fault matches %q", o.only)
	}
	for i := range o.faults {
		if i%len(kinds) == 0 {
			random.Shuffle(len(kinds), func(a, b int) { kinds[a], kinds[b] = kinds[b], kinds[a] })
		}
		choices := byKind[kinds[i%len(kinds)]]
		next := choices[random.IntN(len(choices))]
		last := len(rounds) - 1
		if last < 0 || len(rounds[last].faults) == o.atOnce || slices.ContainsFunc(rounds[last].faults, next.clashes) {
			rounds = append(rounds, round{hold: time.Duration(random.Int64N(int64(o.hold)))})
			last++
		}
		rounds[last].faults = append(rounds[last].faults, next)
	}
	return rounds, nil
}

func (f fault) clashes(other fault) bool { return f.victim == other.victim }

// play returns how long it took until every partition had stored a new run.
func (r round) play(ctx context.Context, l *load) (took time.Duration, err error) {
	if err := process.Pause(ctx, leadIn); err != nil {
		return 0, err
	}
	mends := map[*member]func() error{}
	for _, f := range r.faults {
		mends[f.victim] = f.do(f.victim)
	}
	from := time.Now()
	probed := make(chan error, 1)
	var recovered time.Time
	go func() {
		err := l.probe(ctx)
		recovered = time.Now()
		probed <- err
	}()
	if err := process.Pause(ctx, r.hold); err != nil {
		return 0, err
	}
	if slices.ContainsFunc(r.faults, func(f fault) bool { return f.victim.vital }) {
		from = time.Now()
	}
	if err := bringUp(ctx, mends); err != nil {
		return 0, err
	}
	if err := <-probed; err != nil {
		return 0, err
	}
	return max(recovered.Sub(from), 0), nil
}

// recoveries has the times by kind of fault.
type recoveries map[string][]time.Duration

func (all recoveries) add(r round, took time.Duration) {
	kind := "several at once"
	if len(r.faults) == 1 {
		kind = r.faults[0].kind()
	}
	all[kind] = append(all[kind], took.Round(time.Millisecond))
}

func (all recoveries) print(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nfault\ttimes\tmedian recovery\tlongest")
	for _, kind := range slices.Sorted(maps.Keys(all)) {
		times := slices.Sorted(slices.Values(all[kind]))
		fmt.Fprintf(table, "%s\t%d\t%v\t%v\n", kind, len(times), times[len(times)/2], times[len(times)-1])
	}
	_ = table.Flush()
}
