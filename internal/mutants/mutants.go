package main

// A mutant is a fault, made by replacing a text that occurs once in a file.
type mutant struct{ fault, file, original, mutated string }

const core = "scheduler/internal/"

var mutants = []mutant{
	{
		"a join starts one predecessor early", core + "form/dag/joins.go",
		"case s.Settled == all && s.Taken > 0:", "case s.Settled >= all-1 && s.Taken > 0:",
	},
	{
		"the result of a superseded attempt is taken", core + "run/tasks.go",
		"return s.State == record.Leased || s.State == record.Callback", "return s.State >= record.Leased",
	},
	{
		"a repeated message is applied again", core + "mailbox/mailbox.go",
		"mail.First+uint64(i) != *received+1", "i < 0",
	},
	{
		"a repeated event is applied again", core + "trigger/trigger.go",
		"d.Version == 0 || t.isTaken(alias)", "d.Version == 0",
	},
	{
		"a changed page is not written", core + "run/records.go",
		"if write && !p.dirty {", "if write && !p.dirty && n > 1 {",
	},
	{
		"a run that has yielded is never resumed", core + "run/timers.go",
		"r.Body.Yielded = 0", "",
	},
	{
		"a turn is charged for what was not cached", "scheduler/apply.go",
		"c.mendQueues()", "c.turn.Spend(c.state.Fetched())",
	},
	{
		"a finished run keeps its slot", core + "run/lifecycle.go",
		"r.Ask(intent.LeaveSlot{})", "",
	},
	{
		"an index key outlives its step", core + "run/states.go",
		"r.Unindex(s)", "",
	},
	{
		"a lost lease is never taken back", core + "run/tasks.go",
		"r.sweepBy(s.Renewed + s.Period)", "",
	},
	{
		"a queue timeout runs on after a worker has the task", core + "run/timers.go",
		"if next != record.Callback {", "if next != record.Callback && next != record.Leased {",
	},
	{
		"a callback's timeout ends with its lease", core + "run/timers.go",
		"if next != record.Callback {", "if true {",
	},
	{
		"a callback is swept like a lease", core + "run/tasks.go",
		"if s.State != record.Leased {", "if s.State != record.Leased && s.State != record.Callback {",
	},
	{
		"a table sees nothing of its node's scope", core + "node/decide.go",
		"consult(r.Node(s).Table, r.Scope(s))", "consult(r.Node(s).Table, r.Scope(r.Peek(0)))",
	},
	{
		"a rate allows one start too many", core + "limit/rates.go",
		"starts.room(now) > 0", "starts.room(now) >= 0",
	},
	{
		"a renamed task gets a new key", core + "run/tasks.go",
		"cmp.Or(origins.Of(s).KeyID, r.Node(s).KeyID)", "cmp.Or(r.Node(s).KeyID)",
	},
	{
		"a debounced run starts while the last is open", core + "trigger/gather.go",
		"\tcase g.Running != \"\":\n\tcase t.Catalog", "\tcase t.Catalog",
	},
	{
		"a set counts one name twice", core + "trigger/gather.go",
		"!slices.Contains(g.Names, event.Name)", `!slices.Contains(g.Names, "")`,
	},
	{
		"a set is refused if its flow is disabled behind it", core + "trigger/gather.go",
		"t.release(name, g, f.version, nil)", "t.release(name, g, 0, nil)",
	},
	{
		"each missed time of a schedule starts a run", core + "trigger/schedules.go",
		"nextTime(flow, trigger, table.Since, t.Turn.Now)", "nextTime(flow, trigger, table.Since, due.At)",
	},
	{
		"a deploy loses the scheduled time that is due", core + "trigger/schedules.go",
		"at != 0 && at <= now", "at < 0",
	},
	{
		"a deploy gives the due time to another schedule", core + "trigger/schedules.go",
		"nextTime(change.Live, trigger, since, at-1) == at", "nextTime(change.Live, trigger, since, at-1) > since",
	},
	{
		"the repeated hour of autumn fires twice", "internal/calendar/cron.go",
		"if w.hourly {", "if true {",
	},
	{
		"a stream is dropped with events on their way", core + "route/route.go",
		`each.Flow == flow && stream != ""`, `each.Flow == flow && stream == "-"`,
	},
	{
		"a stream is read after its last trigger has gone", core + "route/deliveries.go",
		"rs.retire(batch.Stream, batch.Through)", "",
	},
	{
		"a stream that was made anew keeps its old places", core + "route/deliveries.go",
		"from.Seq = min(from.Seq, batch.Through)", "continue",
	},
	{
		"unarchived rows are dropped from the outbox", "runtime/internal/ledger/outbox.go",
		"return min(b.sent, b.archived)", "return b.sent",
	},
	{
		"rows are dropped while their runs are being archived", "runtime/internal/ledger/outbox.go",
		"len(b.finished) == 0 && !b.archiving", "len(b.finished) == 0",
	},
	{
		"an intent is dropped", "scheduler/intents.go",
		"c.runs.CountDead(it.By)", "c.runs.CountDead(max(it.By, 0))",
	},
	{
		"a component is not stored", core + "record/component.go",
		"if len(b)-beforeValue == emptyMap {", "if len(b)-beforeValue == emptyMap || c.name == components[0].name {",
	},
	{
		"a receipt ignores its request", core + "memo/receipts.go",
		"!memo.Answers(request) || ", "",
	},
}
