package step

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// This file says how long a stage of the step spec waits.

// awaitOutcome waits until the objects have an outcome, and the subject has then come to rest.
func awaitOutcome(ctx context.Context, e *env.Env, stage record.Action) error {
	b, limit := e.Baseline, max(e.Baseline.Recover, e.Baseline.RecoverSkipping)
	switch fresh, _ := b.SpecStage(e.Record, record.CreateOther); {
	case stage == record.CreateOther: // many a spec is not meant to get done
		limit = max(b.Recover, 2*b.Tell, 3*b.Paces[record.Create].Needs)
	case stage == record.ChangeToOther && !fresh.Works(): // there is nothing to compare with, so it only remains to see whether the subject tells
		limit = 2 * b.Tell
	}
	var looked record.Time
	var stretch time.Duration
	var hasOutcome bool
	look := func(r *record.Record) bool {
		if r.End-looked >= b.Quiet/10 { // a state takes long to work out
			looked = r.End
			stretch, hasOutcome = outcomeOf(e, stage)
		}
		return hasOutcome
	}
	var err error
	for ends, unsettled := e.Record.End+limit, true; unsettled && err == nil && e.Record.End < ends; {
		unsettled, err = e.AwaitLong(ctx, ends-e.Record.End, max(b.Recover, 2*b.Tell), look)
		if !unsettled || err != nil || stretch == 0 {
			break
		}
		awaited, realStretch := stretch, stretch
		if e.SkipsTime() {
			realStretch = min(stretch, b.Linger)
		}
		unsettled, err = e.AwaitRest(ctx, awaited, realStretch, func(r *record.Record) bool { return !look(r) || stretch != awaited })
	}
	if err == nil {
		err = e.CatchUp(ctx)
	}
	s, _ := b.SpecStage(e.Record, stage)
	return stopUnless(stage != record.CreateSample || s.Works(), err)
}

// outcomeOf reports whether the objects are at an outcome of a stage, and for how long the subject must be at rest for it to be final.
func outcomeOf(e *env.Env, stage record.Action) (stretch time.Duration, hasOutcome bool) {
	b, r := e.Baseline, e.Record
	s, _ := b.SpecStage(r, stage)
	// The stretch is short where the objects are known to be as they should, and as long as a clean run's elsewhere.
	short := b.UsualStretch(record.Create)
	long := max(short, b.Linger)
	if e.SkipsTime() {
		long = max(long, analysis.SkippingStretch)
	}
	change, _ := b.SpecStage(r, record.ChangeToOther)
	_, isStale := b.StaleFailure(change, s)
	switch {
	case stage == record.CreateSample:
		return short, s.Works()
	case s.Told() && !s.Works():
		return long, true
	case stage == record.ChangeBack && (isStale || !s.Done && !change.Works()):
		return 0, false
	case s.Blocker.Since > 0:
		return 0, r.End-s.Blocker.Since >= b.Tell
	case !s.Done:
		return 0, false
	case stage == record.CreateOther:
		return long, true
	}
	c := b.CompareWithFresh(r, s)
	_, remarks := b.Remark(r, s)
	atIssue := len(c.Unapplied) > 0 && (b.Strict || r.Fault.Object.Kind != "Secret") || len(c.Disputed) > 0 && b.Strict
	switch {
	case atIssue && !s.Told() && !remarks:
		return 0, false
	case !s.Observed || c.Undecided != "" && stage == record.ChangeToOther:
		return b.Tell, true
	case len(c.Unapplied)+len(c.Disputed)+len(c.Unclear) > 0:
		return long, true
	}
	return max(short, b.Quiet), true
}
