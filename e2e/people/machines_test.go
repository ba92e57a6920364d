package people_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func (o office) awaitState(run, state string) {
	o.t.Helper()
	testbed.Eventually(o.t, "the run rests in "+state, func() bool {
		got := o.MustGet(run)
		return got.State == state && got.Nodes[state].Status == wire.Waiting
	})
}

func TestGuardsChooseOrRefuse(t *testing.T) {
	const flow = `
flow: ticket
initial: open
states: {open: {}, small: {}, large: {}, closed: {final: true}}
transitions:
  - {from: open, to: small, trigger: size, guard: data.points <= 3}
  - {from: open, to: large, trigger: size, guard: data.points <= input.most}
  - {from: [small, large], to: open, trigger: reopen}
  - {from: "*", to: closed, trigger: close, guard: transition.actor == run.initiator}`
	onBothStores(t, func(t *testing.T, o office) {
		run, owner := o.startAs("owner", "ticket", object{"most": 8}), o.as("owner")
		before := o.MustGet(run)
		require.Equal(t, []string{"size", "close"}, before.Triggers)

		err := o.Transition(owner, run, "size", object{"points": 13})
		requireRefusal(t, err, wire.Conflict, "the guard data.points <= 3 is false; the guard data.points <= input.most is false")
		refused, _ := errors.AsType[*wire.Error](err)
		require.Equal(t, []string{"size", "close"}, refused.Allowed)
		requireRefusal(t, o.Transition(owner, run, "size", object{"points": "many"}), wire.Conflict, "the guard data.points <= 3 failed")
		requireRefusal(t, o.Transition(owner, run, "reopen", nil), wire.Conflict, "no such transition; its triggers are: size, close")
		require.Equal(t, before, o.MustGet(run))

		once := client.WithIdempotencyKey(owner, "sizing-1")
		require.NoError(t, o.Transition(once, run, "size", object{"points": 5}))
		o.Restart()
		require.NoError(t, o.Transition(owner, run, "reopen", nil))
		require.NoError(t, o.Transition(once, run, "size", object{"points": 5}))
		require.Equal(t, "open", o.MustGet(run).State)

		require.NoError(t, o.Transition(owner, run, "size", object{"points": 2}))
		requireRefusal(t, o.Transition(o.as("other"), run, "close", nil), wire.Conflict, "run.initiator is false")
		require.NoError(t, o.Transition(owner, run, "close", nil))
		ended := o.MustEnd(run, wire.Completed)
		require.Equal(t, "closed", ended.State)
		require.JSONEq(t, `{"most": 8, "points": 2}`, string(ended.Output))
		requireRefusal(t, o.Transition(owner, run, "reopen", nil), wire.Conflict, "the run is completed")

		require.Subset(t, o.deeds(run), []string{"owner run.transition open size to large", "owner run.transition small close to closed"})
		o.requireEvents(run, "started", "state_entered open", "state_exited open", "state_entered large", "state_exited large", "state_entered open",
			"state_exited open", "state_entered small", "state_exited small", "state_entered closed", "completed")
	}, flow)
}

func TestAGuardIsAFunc(t *testing.T) {
	const flow = `
flow: door
initial: shut
states: {shut: {}, open: {}}
transitions:
  - {from: shut, to: open, trigger: push, guard: {type: func, ref: unlocked, with: "${data.answer}"}}
  - {from: open, to: shut, trigger: pull, guard: {type: porter, ref: agrees}}`
	onBothStores(t, func(t *testing.T, o office) {
		run, ctx := o.MustStart("door", nil), t.Context()
		requireRefusal(t, o.Transition(ctx, run, "push", object{"answer": false}), wire.Conflict, "the guard unlocked is false")
		requireRefusal(t, o.Transition(ctx, run, "push", object{"answer": "yes"}), wire.Conflict, "must return true or false")
		require.NotContains(t, string(o.MustGet(run).Variables), "answer")
		require.NoError(t, o.Transition(ctx, run, "push", object{"answer": true}))
		require.Equal(t, "open", o.MustGet(run).State)

		answers := make(chan error, 1)
		pull := func(key string) {
			engine := o.Engine
			go func() { answers <- engine.Transition(client.WithIdempotencyKey(ctx, key), run, "pull", nil) }()
		}
		pull("first")
		require.NoError(t, o.Report(ctx, wire.Report{Token: o.take("porter").Token, Error: "the porter is away", Permanent: true}))
		requireRefusal(t, <-answers, wire.Conflict, "the guard agrees failed: the porter is away")
		require.Equal(t, wire.Running, o.MustGet(run).Status)

		// The caller is cut off while the guard works, and asks again.
		pull("second")
		guard := o.take("porter")
		o.Restart()
		require.Error(t, <-answers)
		pull("second")
		require.NoError(t, o.Report(ctx, wire.Report{Token: guard.Token, Output: wire.JSON("true")}))
		require.NoError(t, <-answers)
		require.Equal(t, "shut", o.MustGet(run).State)
	}, flow)
}

func TestWorkOnEnterAndExitIsRetriedAndSteers(t *testing.T) {
	const flow = `
flow: payment
initial: new
states:
  new:
    on_exit: {type: func, ref: note, with: {left: "${transition.from + ' by ' + transition.trigger}"}}
  charging:
    on_enter: {type: bank, ref: charge, with: {amount: "${vars.amount}"}, retry: {attempts: 2, delay: 1ms}}
  paid:
    on_enter: {type: func, ref: thank, with: {thanked: true}}
    final: true
transitions:
  - {from: new, to: charging, trigger: pay}
  - {from: charging, to: paid, trigger: charged}
  - {from: charging, to: new, trigger: declined}`
	onBothStores(t, func(t *testing.T, o office) {
		run, ctx := o.MustStart("payment", nil), t.Context()
		answer := func(output string) {
			require.NoError(t, o.Report(ctx, wire.Report{Token: o.take("bank").Token, Output: wire.JSON(output)}))
		}

		require.NoError(t, o.Transition(ctx, run, "pay", object{"amount": 10}))
		var keys []string
		for range 2 {
			task := o.take("bank")
			require.JSONEq(t, `{"amount": 10}`, string(task.With))
			require.NoError(t, o.Report(ctx, wire.Report{Token: task.Token, Error: "the bank is down"}))
			keys = append(keys, task.Key)
		}
		require.Equal(t, keys[0], keys[1])
		require.Equal(t, "charging", o.MustEnd(run, wire.Failed).State)
		requireRefusal(t, o.Transition(ctx, run, "charged", nil), wire.Conflict, "the run is failed")
		o.Restart()

		require.NoError(t, o.Retry(ctx, run))
		answer(`{"trigger": "declined"}`)
		o.awaitState(run, "new")

		require.NoError(t, o.Transition(ctx, run, "pay", object{"amount": 5}))
		answer(`{"trigger": "lost", "receipt": "r-1"}`)
		o.awaitState(run, "charging")
		require.Contains(t, o.deeds(run, "run.refused")[0], `"lost" is not allowed in the state "charging"`)

		require.NoError(t, o.Transition(ctx, run, "charged", nil))
		require.JSONEq(t, `{"amount": 5, "left": "new by pay", "receipt": "r-1", "thanked": true}`, string(o.MustEnd(run, wire.Completed).Output))
		o.requireEvents(run, "started", "state_entered new", "state_exited new", "state_entered charging", "node_failed charging.on_enter", "failed", "reopened")
	}, flow)
}

func TestOneOfSeveralTriggersIsTaken(t *testing.T) {
	const flow = `
flow: vote
initial: open
states: {open: {}, decided: {}}
transitions: [{from: open, to: decided, trigger: decide, guard: {type: func, ref: allowed, with: true}}]`
	onBothStores(t, func(t *testing.T, o office) {
		run, results := o.MustStart("vote", nil), make(chan error)
		for voter := range 4 {
			go func() { results <- o.Transition(t.Context(), run, "decide", object{"voter": voter}) }()
		}
		var taken int
		for range 4 {
			if err := <-results; err == nil {
				taken++
			} else {
				require.ErrorIs(t, err, wire.Conflict)
			}
		}
		require.Equal(t, 1, taken)
		require.Equal(t, []string{"run.transition open decide to decided"}, o.deeds(run, "run.transition"))
	}, flow)
}

func TestAPersonNamesTheTrigger(t *testing.T) {
	const flow = `
flow: offer
initial: asked
states:
  asked:
    on_enter: {type: human, with: {assignee: customer, form: {trigger: {type: string, enum: [accept, decline], required: true}}}}
  accepted: {final: true}
  declined: {final: true}
transitions:
  - {from: asked, to: accepted, trigger: accept}
  - {from: asked, to: declined, trigger: decline}`
	onBothStores(t, func(t *testing.T, o office) {
		run := o.MustStart("offer", nil)
		require.NoError(t, o.CompleteItem(o.as("customer"), o.awaitItem(run, "asked.on_enter").ID, object{"trigger": "decline"}))
		require.Equal(t, "declined", o.MustEnd(run, wire.Completed).State)
	}, flow)
}

func TestAGuardWithNoWorkerDoesNotHoldTheRun(t *testing.T) {
	t.Parallel()
	o := open(t, engine.Config{}, `
flow: gate
initial: shut
states: {shut: {}, open: {}, gone: {final: true}}
transitions:
  - {from: shut, to: open, trigger: push, guard: {type: porter, ref: agrees, retry: {attempts: 1}}}
  - {from: shut, to: gone, trigger: leave}`)
	run := o.MustStart("gate", nil)
	requireRefusal(t, o.Transition(t.Context(), run, "push", nil), wire.Conflict, "no worker took the task")
	require.NoError(t, o.Transition(t.Context(), run, "leave", nil))
}
