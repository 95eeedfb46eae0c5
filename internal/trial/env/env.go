// Package env is what the steps of a trial work with: the cluster and the workload's objects, the servers that the subject calls, the
// subject's processes, the clock and the recorder.
package env

import (
	"cmp"
	"context"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/timing"
)

// Setup says which trial an Env is for.
type Setup struct {
	// Name is the trial's.
	Name     string
	Workload *workload.File
	// Baseline has only the terms, unless the trial is judged and the clean runs have ended.
	Baseline *analysis.Baseline
	// Judged says that rules will judge the record. A subject that crashes or gets nowhere then only ends the trial.
	Judged bool
	// Patient has a run in real time wait out the usual frameworks' retries, as a replay does.
	Patient bool
	// Clock, if set, takes the place of the plane's. Otherwise idle time is skipped, if the terms allow that and the subject is in Go.
	Clock timing.Clock
	// Faults are all that the steps inject, in order.
	Faults []*Fault
	// Withheld, if set, is a given object that is missing from the start.
	Withheld scenario.Pattern
	// Follow are resources to record, besides those of the applied objects and those that the subject writes.
	Follow []string
	// DigestKey makes the digests of Secrets' values the same in all records that are compared, and useless without it.
	DigestKey string
}

// Env is a trial in progress. Its methods must be called from the trial's own goroutine.
type Env struct {
	*stage.Session
	Setup

	Servers   *Servers
	Objects   *Objects
	Restarter *Restarter
	Recorder  *Recorder
	// Script is what a scenario's steps hand on to each other.
	Script Script

	// Phase is the present one.
	Phase record.Phase
	// Record is the record as it was at the last look. Its Fault is the one that was injected last.
	Record *record.Record

	// StopAfter, if set, ends the trial once so many steps have been recorded.
	StopAfter int
	// breakpoint is nil unless the trial is run for the stack behind a request.
	breakpoint *breakpoint
	// skipper is nil if the trial is not to skip time.
	skipper *skipper
	// collector is nil where the real one runs, and on a cluster that is not ours.
	collector *collector
	// latest are the faults that have been injected since the last time at which none was in place.
	latest []*Fault
}

// Script is what a scenario's steps hand on to each other.
type Script struct {
	// StepNumber is that of the present step, from 1.
	StepNumber int
	// LastApplied is the object that the variable object stands for.
	LastApplied Object
	// Acted is when the last step that did something began, and LastWrite the revision of its last write, if it has made one.
	Acted     record.Time
	LastWrite uint64
	// From is the first moment at which the next condition is looked at.
	From Moment
	Kept scenario.Kept
	// SpecChanges are those that a dry run has found.
	SpecChanges record.SpecChanges
}

// New makes all that is there before the subject starts.
func New(ctx context.Context, session *stage.Session, setup Setup) (e *Env, err error) {
	e = &Env{Session: session, Setup: setup, Phase: record.Create, Script: Script{Kept: scenario.Kept{}}}
	session.RemovesEvents = session.Plane.Has(plane.Disposable)
	if session.Plane.Kind == plane.Envtest && session.Plane.Has(plane.Controllers) {
		if err := removeEarlierClaims(ctx, session.Plane); err != nil {
			return nil, err
		}
	}
	var shifted *subjectClock
	if e.Clock == nil && e.Judged && e.Baseline.SkipsTime {
		shifted = newSubjectClock(session)
	}
	e.Servers, err = startServers(ctx, session, setup.Workload, shifted)
	if err != nil {
		return nil, err
	}
	e.Objects, err = giveObjects(ctx, session, setup, e.Servers)
	if err != nil {
		return nil, err
	}
	if shifted != nil {
		e.skipper, err = newSkipper(e, shifted)
		if err != nil {
			return nil, err
		}
		e.Clock = e.skipper
	}
	e.Clock = cmp.Or[timing.Clock](e.Clock, session.Plane.Clock)
	e.Restarter = &Restarter{env: e, restarted: map[*subject.Program]bool{}}
	e.Recorder, err = startRecorder(ctx, e)
	if err != nil {
		return nil, err
	}
	if e.Judged && len(e.Faults) == 0 {
		e.Recorder.declaresGeneration, err = e.kindsWithGeneration(ctx)
		if err != nil {
			return nil, err
		}
	}
	if !session.Plane.Has(plane.Controllers) && session.Plane.Has(plane.Disposable) {
		e.collector = newCollector(e.Recorder.journal, e.Objects)
	}
	return e, e.Look(ctx)
}

// Begin notes in the record that a step with this action begins, in the present phase.
func (e *Env) Begin(ctx context.Context, action record.Action) error {
	if e.reachedBreakpoint() || e.StopAfter > 0 && len(e.Recorder.steps) >= e.StopAfter {
		return ErrStop
	}
	if e.breakpoint != nil {
		e.breakpoint.enter(e.Phase)
	}
	e.Recorder.begin(record.Step{Phase: e.Phase, Action: action})
	return e.Look(ctx)
}

// Look brings Record up to the present, which so far is the end of the step.
func (e *Env) Look(ctx context.Context) error {
	if e.skipper != nil {
		e.skipper.seen = e.skipper.activity()
	}
	now, err := e.Recorder.snapshot(ctx)
	if err == nil {
		e.Record = e.aboutLatestFault(now)
	}
	return err
}

// LookAtWhole is CatchUp, with the subject's output and the places where secrets stood.
func (e *Env) LookAtWhole(ctx context.Context) error {
	whole, err := e.Recorder.Whole(ctx)
	if err == nil {
		e.Record = e.aboutLatestFault(whole)
	}
	return err
}

// CatchUp is Look, with all that the watches have not brought yet.
func (e *Env) CatchUp(ctx context.Context) error {
	if err := e.Recorder.catchUp(ctx); err != nil {
		return err
	}
	return e.Look(ctx)
}

// aboutLatestFault returns a record with the fault that was injected last as its Fault or, if none has been, with the first.
func (e *Env) aboutLatestFault(r *record.Record) *record.Record {
	switch {
	case len(e.latest) > 0:
		return r.About(slices.Index(e.Faults, e.latest[len(e.latest)-1]))
	case r.Clean():
		return r
	}
	return r.About(0)
}

// WhyRealTime says whose clock cannot be moved, in a trial that is to skip time.
func (e *Env) WhyRealTime() error {
	if e.skipper == nil {
		return nil
	}
	return e.skipper.whyRealTime()
}

// SkipsTime reports whether idle time is being skipped.
func (e *Env) SkipsTime() bool { return e.skipper != nil && e.WhyRealTime() == nil }
