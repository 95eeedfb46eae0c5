package step

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// retryPause is the shortest time between two tries at a webhook.
const retryPause = 100 * time.Millisecond

// GivenOnly is the value of submit that creates the given objects, and applies none.
const GivenOnly record.Phase = "given"

// Submit takes the objects of the file's keys apply and update into a phase.
type Submit struct {
	// Phase is create, update (or update-2 and so on for its later steps), delete, remake (create them again after a deletion) or given (create only the given objects).
	Phase record.Phase `yaml:"submit"`
}

// Check implements Step.
func (s *Submit) Check(c *scenario.Checker) error {
	if err := cmp.Or(c.RequireRules("submit"), oneOf(c, "submit", s.Phase, append(record.Phases(), record.Remake, GivenOnly))); err != nil {
		return err
	}
	switch {
	case s.Phase == record.Update && len(c.File.Updates) == 0:
		return c.At("submit").Errorf("there is nothing to update: the file needs the key update")
	case slices.Index(record.Updates(), s.Phase) >= len(c.File.Updates):
		return c.At("submit").Errorf("the file's key update has no step for %s", s.Phase)
	case s.Phase == record.Remake && !c.Deleted:
		return c.At("submit").Errorf("no earlier step deletes the objects")
	case s.Phase != record.Create && s.Phase != GivenOnly && !c.Applied:
		return c.At("submit").Errorf("no earlier step creates the objects")
	}
	c.Submitted, c.Applied, c.Deleted = true, c.Applied || s.Phase == record.Create, c.Deleted || s.Phase == record.Delete
	c.Patience += c.File.Recover
	return nil
}

// Run tries until the subject's webhooks let the objects through.
func (s *Submit) Run(ctx context.Context, e *env.Env) error {
	write := e.Objects.GiveRest
	var update workload.Update
	switch {
	case s.Phase == record.Create:
		write = e.Objects.Apply
	case s.Phase.IsUpdate():
		update = e.Workload.Updates[slices.Index(record.Updates(), s.Phase)]
		write = func(ctx context.Context) error { return e.Objects.Update(ctx, update.Objects) }
	case s.Phase == record.Delete:
		write = e.Objects.Delete
	case s.Phase == record.Remake:
		write = e.Objects.Remake
	}
	if s.Phase != GivenOnly {
		e.Phase = s.Phase
	}
	if err := e.Begin(ctx, record.Submit); err != nil {
		return err
	}
	switch {
	case update.Service != "":
		return changeService(ctx, e, update.ServiceChange)
	case e.Phase == record.Remake:
		e.Logf("the applied objects are made again")
	case e.Phase.IsUpdate():
		e.Logf("the applied objects are updated")
	case e.Phase == record.Delete:
		e.Logf("the applied objects are deleted")
	}
	if err := (&submission{env: e, write: write}).push(ctx); err != nil {
		return err
	}
	e.Restarter.Starting = false
	if current := e.Objects.CurrentApplied(); len(current) > 0 {
		e.Script.LastApplied = current[len(current)-1]
	}
	if s.Phase.IsUpdate() { // or the objects would seem to be up to date already
		return e.CatchUp(ctx)
	}
	return nil
}

// submission is a write that the subject's webhooks may keep out for a while.
type submission struct {
	env   *env.Env
	write func(context.Context) error
	// obstacle is why the last try, at the time tried, was not accepted. err is an error that trying again would not mend.
	obstacle, err error
	tried         record.Time
	tries         int
}

// try reports whether there is no point in trying again.
func (s *submission) try(ctx context.Context) bool {
	e := s.env
	if s.obstacle != nil && e.Record.End-s.tried < pauseAfter(s.tries) {
		return false
	}
	s.obstacle, s.tried = s.write(ctx), e.Record.End
	if s.obstacle != nil && !e.IsObstacle(s.obstacle) {
		s.obstacle, s.err = nil, s.obstacle
	}
	e.Recorder.SetObstacle(s.obstacle)
	s.tries++
	return s.obstacle == nil
}

// pauseAfter is the pause before the next try. It grows, since a webhook may make calls for each try, and those must not look like a
// hot loop of the subject's.
func pauseAfter(tries int) time.Duration {
	return min(max(retryPause, time.Duration(tries)*retryPause/2), 2*analysis.Pause)
}

func (s *submission) push(ctx context.Context) error {
	e := s.env
	if s.try(ctx) {
		return s.err
	}
	resume := e.SkipAtMost(startUpSkip)
	_, err := e.Expect(ctx, timeToStart(e), func(r *record.Record) bool {
		// What is missing from the start has fired before the subject is up.
		return s.try(ctx) || e.Disturbed() && (!r.Fault.Withholds || e.Objects.Admitted)
	})
	resume()
	switch {
	case err != nil || s.obstacle == nil:
		return cmp.Or(err, s.err)
	case !e.Disturbed():
		return e.Stuck("with no fault at work, the objects could not be submitted: %v", s.obstacle)
	}
	return s.pushUnderFault(ctx)
}

// pushUnderFault holds a lasting fault that keeps the objects out only for a short time, and then lifts it. Whoever is turned away
// by a webhook has been told.
func (s *submission) pushUnderFault(ctx context.Context) error {
	e := s.env
	try := func(*record.Record) bool { return s.try(ctx) }
	if blocking := slices.DeleteFunc(e.ActiveFaults(), func(f *env.Fault) bool { return !f.Lasting && !f.EndsWatches }); len(blocking) > 0 {
		if over, err := e.Await(ctx, leastHold(e), try); over || err != nil {
			return cmp.Or(err, s.err)
		}
		if err := e.Lift(ctx, blocking); err != nil && !errors.Is(err, env.ErrStop) {
			return err
		}
	}
	over, err := e.AwaitRecovery(ctx, try)
	return cmp.Or(s.err, stopUnless(over, err))
}
