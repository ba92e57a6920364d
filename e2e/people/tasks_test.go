package people_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

const review = `
flow: review
nodes:
  review:
    type: human
    name: Review the claim
    with:
      assignee: ${input.assignee}
      users: [auditor]
      groups: ["${input.group ?? 'managers'}"]
      data: {amount: 120}
      form:
        approved: {type: boolean, required: true}
        level: {type: string, enum: [low, high], default: low}
output: ${nodes.review}`

var approval = object{"approved": true}

func TestTheInboxListsByUserGroupAndRun(t *testing.T) {
	const parent = `{flow: parent, nodes: {child: {type: flow, ref: review, with: {group: finance}}}}`
	onBothStores(t, func(t *testing.T, o office) {
		offered, assigned, nested := o.MustStart("review", nil), o.MustStart("review", object{"assignee": "manager-1"}), o.MustStart("parent", nil)
		child := o.awaitItem(nested, "review").Run
		o.Restart()

		for _, c := range []struct {
			filter wire.InboxFilter
			runs   []string
		}{
			{wire.InboxFilter{}, []string{offered, assigned, child}},
			{wire.InboxFilter{User: "manager-1"}, []string{assigned}},
			{wire.InboxFilter{User: "auditor"}, []string{offered, child}},
			{wire.InboxFilter{Groups: []string{"finance"}}, []string{child}},
			{wire.InboxFilter{User: "manager-1", Groups: []string{"managers", "finance"}}, []string{offered, assigned, child}},
			{wire.InboxFilter{Run: nested, Groups: []string{"finance"}}, []string{child}},
			{wire.InboxFilter{Run: nested, User: "manager-1"}, nil},
		} {
			var runs []string
			for c.filter.Limit = 1; ; {
				items, next, err := o.Inbox(t.Context(), c.filter)
				require.NoError(t, err)
				if c.filter.Cursor = next; next == "" {
					break
				}
				runs = append(runs, items[0].Run)
			}
			require.ElementsMatch(t, c.runs, runs, "%+v", c.filter)
		}

		item := o.awaitItem(offered, "review")
		require.Equal(t, "Review the claim", item.Name)
		require.JSONEq(t, `{"amount": 120}`, string(item.Data))
		require.Equal(t, wire.Field{Name: "approved", Type: "boolean", Required: true}, item.Form[0])
	}, review, parent)
}

func TestOnlyCandidatesActAndTheHistoryNamesThem(t *testing.T) {
	onBothStores(t, func(t *testing.T, o office) {
		run := o.startAs("employee", "review", nil)
		item := o.awaitItem(run, "review").ID
		first, second, outsider := o.as("manager-1", "managers"), o.as("manager-2", "managers"), o.as("employee", "staff")
		operator := o.asOperator("operator")

		requireRefusal(t, o.ClaimItem(outsider, item), wire.Forbidden, "not a candidate")
		requireRefusal(t, o.CompleteItem(outsider, item, approval), wire.Forbidden, "the group managers")
		requireRefusal(t, o.ReassignItem(outsider, item, "employee"), wire.Forbidden, "not a candidate")
		requireRefusal(t, o.CompleteItem(operator, item, approval), wire.Forbidden, "not a candidate")
		requireRefusal(t, o.ClaimItem(t.Context(), item), wire.Invalid, "say who")
		require.NoError(t, o.ClaimItem(first, item))
		require.NoError(t, o.ClaimItem(first, item))
		o.Restart()

		for _, err := range []error{o.ClaimItem(second, item), o.ReleaseItem(second, item), o.CompleteItem(second, item, approval)} {
			requireRefusal(t, err, wire.Conflict, `assigned to "manager-1"`)
		}
		require.NoError(t, o.ReleaseItem(first, item))
		require.Empty(t, o.inbox(wire.InboxFilter{User: "manager-1"}))
		require.NoError(t, o.ClaimItem(second, item))
		require.NoError(t, o.ReassignItem(second, item, "deputy"))
		require.Len(t, o.inbox(wire.InboxFilter{User: "deputy"}), 1)
		require.NoError(t, o.ReassignItem(operator, item, "", "finance"))
		requireRefusal(t, o.CompleteItem(first, item, approval), wire.Forbidden, "the group finance")

		clerk := o.as("clerk", "finance")
		requireRefusal(t, o.CompleteItem(clerk, item, nil), wire.Invalid, `"approved" is required`)
		requireRefusal(t, o.CompleteItem(clerk, item, object{"approved": "maybe", "level": "top"}), wire.Invalid, `"level" must be one of`)
		require.NoError(t, o.CompleteItem(clerk, item, object{"approved": "true"}))
		o.MustEnd(run, wire.Completed)
		require.Empty(t, o.inbox(wire.InboxFilter{}))
		require.Equal(t, []string{
			"employee run.started",
			"manager-1 node.claim review now for manager-1",
			"manager-1 node.release review now for auditor or the group managers",
			"manager-2 node.claim review now for manager-2",
			"manager-2 node.reassign review now for deputy",
			"operator node.reassign review now for the group finance",
			`clerk node.completed review {"approved":true,"level":"low"}`,
		}, o.deeds(run))
	}, review)
}

// race lets some managers act at once, and returns the one who was not refused.
func race(t *testing.T, act func(manager string) error) string {
	results := make([]error, 8)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i] = act(fmt.Sprint("manager-", i)) })
	}
	group.Wait()
	winner := slices.Index(results, nil)
	require.GreaterOrEqual(t, winner, 0, results)
	name := fmt.Sprint("manager-", winner)
	for _, err := range slices.Delete(results, winner, winner+1) {
		requireRefusal(t, err, wire.Conflict, name)
	}
	return name
}

func TestOneWinsARaceAndARepeatIsHarmless(t *testing.T) {
	onBothStores(t, func(t *testing.T, o office) {
		claimed := o.awaitItem(o.MustStart("review", nil), "review")
		winner := race(t, func(manager string) error { return o.ClaimItem(o.as(manager, "managers"), claimed.ID) })
		require.Equal(t, winner, o.awaitItem(claimed.Run, "review").Assignee)

		item := o.awaitItem(o.MustStart("review", nil), "review")
		complete := func(manager string) error {
			return o.CompleteItem(client.WithIdempotencyKey(o.as(manager, "managers"), "submit-1"), item.ID, object{"approved": true, "by": manager})
		}
		winner = race(t, complete)
		o.Restart()
		require.Equal(t, winner, race(t, complete))
		requireRefusal(t, o.CompleteItem(o.as(winner, "managers"), item.ID, approval), wire.Conflict, "already completed")
		require.Contains(t, string(o.MustEnd(item.Run, wire.Completed).Output), winner)
		require.Len(t, o.deeds(item.Run), 1)
		requireRefusal(t, o.CompleteItem(t.Context(), item.Run+".99", approval), wire.NotFound, "no human task")
	}, review)
}

func TestADueTaskEscalatesAndReminds(t *testing.T) {
	const flow = `
flow: urgent
nodes:
  sign:
    type: human
    with: {assignee: manager, due: "${input.due}", remind: "${input.remind}", escalate: {groups: [directors]}}`
	onBothStores(t, func(t *testing.T, o office) {
		later := o.MustStart("urgent", object{"due": "2d", "remind": "1d"})
		item := o.awaitItem(later, "sign")
		require.WithinDuration(t, item.Created.Add(48*time.Hour), item.Due, time.Second)
		soon := o.MustStart("urgent", object{"due": "200ms", "remind": "200ms"})
		o.Restart()

		testbed.Eventually(t, "the task is escalated", func() bool { return len(o.inbox(wire.InboxFilter{Groups: []string{"directors"}})) == 1 })
		o.requireEvents(soon, "started", "task_created sign", "task_overdue sign", "task_escalated sign", "task_reminder sign", "task_reminder sign")
		require.Equal(t, []wire.Item{item}, o.inbox(wire.InboxFilter{User: "manager"}))

		require.NoError(t, o.Fire(t.Context(), later, "sign"))
		requireRefusal(t, o.CompleteItem(o.as("manager"), item.ID, nil), wire.Forbidden, "the group directors")
		require.NoError(t, o.CompleteItem(o.as("director", "directors"), item.ID, nil))
		o.requireEvents(later, "started", "task_created sign", "task_overdue sign", "task_escalated sign", "task_completed sign", "completed")
		require.Equal(t, []string{"node.escalate sign to the group directors", "director node.completed sign"}, o.deeds(later, "node.escalate"))

		o.MustEnd(o.MustStart("urgent", object{"due": "soon"}), wire.Failed)
	}, flow)
}

const chain = `
flow: chain
nodes:
  reserve: {type: func, ref: reserve, compensate: {type: func, ref: release}}
  draft: {needs: reserve, type: human, with: {assignee: employee}}
  price: {needs: draft, type: func, ref: price, with: "${nodes.draft}"}
  manager: {needs: price, type: human, with: {assignee: manager, data: "${nodes.price}"}}
  finance: {needs: manager, type: human}
  director: {needs: finance, type: human}
  aside: {type: set}
output: {amount: "${nodes.price.amount}", finance: "${nodes.finance}"}`

func TestARunIsSentBackAndOn(t *testing.T) {
	onBothStores(t, func(t *testing.T, o office) {
		run, employee, manager := o.MustStart("chain", nil), o.as("employee"), o.as("manager")
		require.NoError(t, o.CompleteItem(employee, o.awaitItem(run, "draft").ID, object{"amount": 900}))
		first := o.awaitItem(run, "manager").ID
		requireRefusal(t, o.SendItem(manager, first, "drafts", nil), wire.NotFound, `did you mean "draft"`)
		requireRefusal(t, o.SendItem(manager, first, "aside", nil), wire.Conflict, "neither before nor after")
		require.NoError(t, o.SendItem(manager, first, "draft", "too much"))
		o.Restart()

		require.NoError(t, o.CompleteItem(employee, o.awaitItem(run, "draft").ID, object{"amount": 90}))
		second := o.awaitItem(run, "manager")
		require.JSONEq(t, `{"amount": 90}`, string(second.Data))
		requireRefusal(t, o.CompleteItem(manager, first, nil), wire.Conflict, "already completed")
		requireRefusal(t, o.SendItem(manager, second.ID, "director", nil), wire.Forbidden, "only an operator may send a run on")
		require.NoError(t, o.SendItem(o.asOperator("manager"), second.ID, "director", nil))
		last := o.awaitItem(run, "director").ID
		requireRefusal(t, o.CompleteItem(manager, last, nil), wire.Forbidden, "names no candidates")
		require.NoError(t, o.CompleteItem(o.asOperator("director"), last, nil))

		ended := o.MustEnd(run, wire.Completed)
		require.JSONEq(t, `{"amount": 90, "finance": null}`, string(ended.Output))
		require.Equal(t, wire.Skipped, ended.Nodes["finance"].Status)
		require.Equal(t, []string{
			`employee node.completed draft {"amount":900}`,
			"manager node.send manager to draft", `manager node.completed manager "too much"`,
			`employee node.completed draft {"amount":90}`,
			"manager node.send manager to director", "manager node.completed manager",
			"director node.completed director",
		}, o.deeds(run))
	}, chain)
}

func TestOnlyTheInitiatorWithdraws(t *testing.T) {
	onBothStores(t, func(t *testing.T, o office) {
		run := o.startAs("employee", "chain", nil)
		item := o.awaitItem(run, "draft")
		o.Restart()
		requireRefusal(t, o.Withdraw(o.as("manager"), run), wire.Forbidden, "initiator")
		require.NoError(t, o.Withdraw(o.as("employee"), run))
		require.True(t, o.MustEnd(run, wire.Cancelled).Nodes["reserve"].Undone)
		require.NoError(t, o.Withdraw(o.as("employee"), run))
		require.Empty(t, o.inbox(wire.InboxFilter{}))
		requireRefusal(t, o.CompleteItem(o.as("employee"), item.ID, nil), wire.Conflict, "no longer open")
		require.Equal(t, []string{"employee run.started", "employee run.withdraw withdrawn", "employee run.compensating"}, o.deeds(run))
	}, chain)
}

func TestEachOfSeveralPeopleSigns(t *testing.T) {
	const flow = `
flow: countersign
nodes:
  sign: {type: human, foreach: "${input.people}", with: {assignee: "${item}"}}
output: ${nodes.sign}`
	onBothStores(t, func(t *testing.T, o office) {
		run := o.MustStart("countersign", object{"people": []string{"first", "second"}})
		for _, name := range []string{"second", "first"} {
			require.NoError(t, o.CompleteItem(o.as(name), o.inbox(wire.InboxFilter{User: name})[0].ID, name))
		}
		require.JSONEq(t, `["first", "second"]`, string(o.MustEnd(run, wire.Completed).Output))
	}, flow)
}
