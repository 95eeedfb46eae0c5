package env

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
)

// Fault is one of a trial's faults, as it is planned and then as it is put in place.
type Fault struct {
	record.Fault
	// Spec is how the trial's step has it, and Name the name that the step gives it.
	Spec scenario.Fault
	Name string
	// StepNumber is that of the step which has injected it.
	StepNumber int
	// LaterStatus is what calls get once the fault has let a token or a watch expire, even after it is lifted.
	LaterStatus int

	injections []Injection
	// silences are those of the injections that have silenced watches.
	silences []Injection
	undo     []func(context.Context) error
	// firedAt is Fired on the wall clock.
	firedAt time.Time
}

// Injection is a fault that is in place in one server.
type Injection interface {
	Fired() int
	Lift()
}

// OnLift has a function called when the fault is lifted.
func (f *Fault) OnLift(undo func(context.Context) error) { f.undo = append(f.undo, undo) }

// Hits is how many calls the fault has hit. One that has fired without hitting any counts once.
func (f *Fault) Hits() (n int) {
	for _, i := range f.injections {
		n += i.Fired()
	}
	if n == 0 && f.Fired > 0 {
		return 1
	}
	return n
}

// NextFault returns the first of the trial's faults that has not been injected, and notes that it now is.
func (e *Env) NextFault() *Fault {
	f := e.Faults[slices.IndexFunc(e.Faults, func(f *Fault) bool { return f.Injected == 0 })]
	if len(e.ActiveFaults()) == 0 { // what the subject says from now on is about this one
		e.latest = nil
		clear(e.Restarter.restarted)
	}
	f.Injected, f.StepNumber, e.latest = e.Recorder.now(), e.Script.StepNumber, append(e.latest, f)
	e.Servers.noteCause(f)
	return f
}

// ActiveFaults returns those that are in place.
func (e *Env) ActiveFaults() []*Fault {
	return slices.DeleteFunc(slices.Clone(e.latest), func(f *Fault) bool { return f.Lifted > 0 })
}

// LatestFaults returns those that have been injected since the last time at which none was in place.
func (e *Env) LatestFaults() []*Fault { return e.latest }

// Disturbed reports whether one of the latest faults has fired, or the objects have been made a second time.
func (e *Env) Disturbed() bool {
	return e.Record.DisturbedBy(e.Record.End) || slices.ContainsFunc(e.latest, func(f *Fault) bool { return f.Fired > 0 })
}

// Fire notes that a fault which hits no call takes effect now.
func (e *Env) Fire(f *Fault) { f.Fired, f.firedAt = e.Recorder.now(), time.Now() }

// Unfire takes Fire back, for a fault whose change has been refused.
func (*Env) Unfire(f *Fault) { f.Fired, f.firedAt = 0, time.Time{} }

// Lift ends faults.
func (e *Env) Lift(ctx context.Context, faults []*Fault) (err error) {
	for _, f := range faults {
		for _, i := range f.injections {
			i.Lift()
		}
		f.Lifted = e.Recorder.now()
		e.Logf("lifted: %s", f.Sentence)
		for _, undo := range f.undo {
			err = cmp.Or(err, undo(ctx))
		}
	}
	return err
}

// CutWatches ends the watches that a fault has silenced.
func (e *Env) CutWatches(f *Fault) {
	e.Logf("the watches end")
	for _, i := range f.silences {
		i.Lift()
	}
}
