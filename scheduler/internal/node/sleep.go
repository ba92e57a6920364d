package node

import (
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

func sleep(r *run.Run, s *run.Step) error {
	options := r.Object(s.With)
	moment, ok := options["until"]
	times := calendar.Reader(r.Plan.Edition)
	if !ok {
		moment = options["for"]
		// A number here is a duration that lacks its unit, and must not be read as a time since 1970.
		times = calendar.Reader(plan.FirstEdition)
	}
	text, err := jsonvalue.Text(moment)
	if err != nil {
		return err
	}
	until, err := times.Moment(text, r.Turn().Time())
	if err != nil {
		return err
	}
	r.WakeAt(s, max(until.UnixMicro(), r.Now()))
	return nil
}

func endSleep(r *run.Run, s *run.Step) { r.Complete(s, nil) }

func explainSleep(_ *run.Run, s *run.Step) wire.Wait {
	return run.Because("timer", "sleeps until %s", record.Time(run.WakeTime(s)).Format("2006-01-02 15:04:05 MST"))
}
