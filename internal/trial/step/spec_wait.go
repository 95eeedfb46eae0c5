package step

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
	var looked, lastSeen record.Time
	var stretch time.Duration
	var hasOutcome bool
	look := func(r *record.Record) bool {
		// A state takes long to work out, so that is done often only while something happens.
		latest, pause := max(b.LastChange(r), b.LastWork(r)), b.Quiet/10
		if latest == lastSeen {
			pause = max(b.Quiet, (r.End-latest)/4)
		}
		if r.End-looked >= pause {
			looked, lastSeen = r.End, latest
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
	short, long := b.UsualStretch(record.Create), longStretch(e)
	var stillSuffers bool // from a change that did not work
	if stage == record.ChangeBack {
		change, _ := b.SpecStage(r, record.ChangeToOther)
		_, isStale := b.StaleFailure(change, s)
		stillSuffers = isStale || !s.Done && !change.Works()
	}
	switch {
	case stage == record.CreateSample && analysis.DoneSaysNothing(r):
		return long, s.Works()
	case stage == record.CreateSample:
		return short, s.Works()
	case s.AfterFault:
		return long, !b.HeldUp(r, s) && len(s.Failures) == 0
	case s.Told() && !s.Works():
		return long, true
	case stillSuffers:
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
	atIssue := len(c.Unapplied) > 0 && (b.Strict || !analysis.MayIgnore(r.OtherSpec())) || len(c.Disputed) > 0 && b.Strict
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

// awaitRemoval waits until the deleted objects and their children are gone. It takes off finalizers that stay, as a user would:
// the clean-up may need the very thing that the spec lacks.
func awaitRemoval(ctx context.Context, e *env.Env) error {
	b, isGone := e.Baseline, func(r *record.Record) bool { return r.Reached(record.Delete, r.End) }
	patience := b.Recover
	if fresh, _ := b.SpecStage(e.Record, record.CreateOther); !fresh.Works() || b.Hangs {
		patience = b.Linger
	}
	gone, err := e.Await(ctx, patience, isGone)
	if err != nil {
		return err
	}
	if !gone {
		e.Logf("the finalizers are taken off")
		for _, applied := range e.Objects.Applied {
			// If that is refused, the next stage is turned away and says so.
			_ = e.Client.Patch(ctx, applied.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
		}
	}
	if _, err := e.Await(ctx, b.Recover, func(r *record.Record) bool { return !analysis.BeingRemoved(r) }); err != nil {
		return err
	}
	stretch := b.UsualStretch(record.Delete)
	_, err = e.AwaitRest(ctx, stretch, stretch, func(*record.Record) bool { return false })
	return err
}

// awaitFault waits until the fault on a call has fired. It holds a lasting one until the subject has told of it, or has had the time to.
func awaitFault(ctx context.Context, e *env.Env) error {
	b, patience := e.Baseline, longStretch(e)
	fired, err := e.AwaitRest(ctx, patience, b.Linger, func(r *record.Record) bool { return r.Fault.Fired > 0 })
	if !fired || err != nil || !e.Record.Fault.Lasting {
		return stopUnless(fired, err)
	}
	limit := b.Tell
	if !e.Restarter.AllInGo() { // other client libraries repeat a refused call
		limit = max(limit, b.TellRetrying)
	}
	_, err = e.Await(ctx, max(limit, leastHold(e)), func(r *record.Record) bool {
		if r.End-r.Fault.Fired < leastHold(e) {
			return false
		}
		s, _ := b.SpecStage(r, record.ChangeUnderFault)
		return s.EverTold || !b.HeldUp(r, s)
	})
	if err != nil {
		return err
	}
	return e.CatchUp(ctx)
}

// longStretch is the rest that ends a stage which no clean run has shown.
func longStretch(e *env.Env) time.Duration {
	stretch := max(e.Baseline.UsualStretch(record.Create), e.Baseline.Linger)
	if e.SkipsTime() {
		return max(stretch, analysis.SkippingStretch)
	}
	return stretch
}
