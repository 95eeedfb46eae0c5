package stage

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/report"
)

// The errors with which a case can end, besides those of the set-up. Each counts only if it is not wrapped.
type (
	// Failure is the subject doing wrong.
	Failure struct {
		Message string
		Sides   match.Sides
	}
	// Crash is the subject's process dying, flooding or hanging. No subject file can expect it.
	Crash struct{ Message string }
	// Skip says what the plane lacks.
	Skip struct{ Reason string }
	// Unusable says why none of the subject's other cases can be checked either. The outcome is that of Cause.
	Unusable struct{ Cause error }
)

// ErrStarved is why a case has no result on a machine that did not let the subject run.
var ErrStarved = errors.New("the machine is overloaded, and the subject was starved of processor time")

// Fail returns the Failure with these two sides.
func Fail(want, got string) Failure {
	sides := match.Sides{Want: want, Got: got}
	return Failure{sides.String(), sides}
}

func (f Failure) Error() string  { return f.Message }
func (c Crash) Error() string    { return c.Message }
func (s Skip) Error() string     { return s.Reason }
func (u Unusable) Error() string { return u.Cause.Error() }

// run runs a case. A bug of our own ends only that case.
func (c *Case) run(s *Session) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("telltale itself panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return c.Run(s)
}

// noteUnusable keeps the subject's other cases from running if an error asks for that, and returns its cause.
func (st *Stage) noteUnusable(c *Case, err error) error {
	if unusable, ok := err.(Unusable); ok { //nolint:errorlint // it counts only if it is not wrapped
		st.unusable[c.Subject] = errors.New(unusable.Error())
		return unusable.Cause
	}
	return err
}

// confirm lets the way in which a case has ended stand only if the plane still works and the evidence is whole.
func (st *Stage) confirm(s *Session, c *Case, ending error) error {
	for _, session := range append([]*Session{s}, s.others...) {
		if err := session.Plane.Check(s.Ctx); err != nil && s.Ctx.Err() == nil {
			var death *plane.Death
			if session == s && !errors.As(err, &death) {
				st.unusable[st.apiServerSubject] = err
			}
			return st.attribute(c, err)
		}
		if err := session.gaps(); err != nil {
			return fmt.Errorf("the evidence is incomplete: %w", err)
		}
	}
	return ending
}

// attribute decides whose doing it was that a Session was cut short. An apiserver that is the subject has crashed if it ended
// by itself; SIGKILL and SIGTERM come from outside, from a person or for want of memory.
func (st *Stage) attribute(c *Case, cause error) error {
	var death *plane.Death
	if !errors.As(cause, &death) {
		return cause
	}
	if death.Silence > 0 {
		return fmt.Errorf("the plane hangs: %w", death)
	}
	exit := death.Process.Exit()
	outside := exit.Flooded == 0 && (exit.Signal == syscall.SIGKILL || exit.Signal == syscall.SIGTERM || exit.Signal == 0 && exit.Code == 0)
	if c.Plane.APIServer && death.IsAPIServer() && !outside {
		return Crash{"the subject crashed midway: " + death.Error()}
	}
	died := fmt.Errorf("the plane died: %w", death)
	if !c.mayRepeat(died) {
		st.unusable[nil] = died
	}
	return died
}

// mayRepeat reports whether an error is the loss of a trial's plane, which another can replace.
func (c *Case) mayRepeat(err error) bool { return c.Plane.Pooled && plane.Replaceable(err) }

// conclude turns how a case ended into its outcome.
func conclude(c *Case, ending error, result *report.Result) {
	reason, expected := c.Subject.ExpectedFailures[c.ID()]
	result.Expected = reason
	if ending != nil {
		result.Message = ending.Error()
	}
	switch ending := ending.(type) { //nolint:errorlint // a wrapped ending is the cause of a broken step, not an ending
	case nil:
		result.Outcome = report.Passed
		if expected {
			result.Outcome, result.Message = report.UnexpectedPass, "it passed, but is listed in expectedFailures: "+reason
		}
	case Failure:
		sides := ending.Sides.OneLine()
		result.Want, result.Got = sides.Want, sides.Got
		result.Outcome = report.Failed
		if expected {
			result.Outcome = report.ExpectedFailure
		}
	case Crash: // never what was expected
		result.Outcome, result.Crashed = report.Failed, true
	case Skip:
		result.Outcome = report.Skipped
	default:
		result.Stop(ending)
	}
}

// addError makes a result an error, and keeps what it said.
func addError(result *report.Result, err error) {
	if result.Outcome == report.Error {
		result.Message += "\nand then, " + err.Error()
		return
	}
	result.Stop(fmt.Errorf("%w\nuntil then the outcome was: %s", err, strings.TrimSpace(string(result.Outcome)+"\n"+result.Message)))
}
