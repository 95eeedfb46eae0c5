package spec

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

// The ways in which a requirement ends early. Each is panicked with, and recovered by play.
type (
	// failure is the subject doing wrong. waited says that it let a wait run out.
	failure struct {
		message string
		sides   match.Sides
		waited  bool
	}
	skip struct{ reason string }
	// crash is the subject's process dying, flooding or hanging.
	crash struct{ message string }
	// broken is anything that is not the subject's doing.
	broken struct{ error }
)

func (f failure) Error() string { return f.message }
func (s skip) Error() string    { return s.reason }
func (c crash) Error() string   { return c.message }
func (b broken) Unwrap() error  { return b.error }

// play runs a part of a requirement, and returns how it ended early, if it did.
func play(part func()) (err error) {
	defer func() {
		switch ending := recover().(type) {
		case nil:
		case failure, skip, crash, broken:
			err = ending.(error)
		default:
			err = broken{fmt.Errorf("telltale itself panicked: %v\n%s", ending, debug.Stack())}
		}
	}()
	part()
	return nil
}

// review lets an ending stand only if the plane still works and the evidence is whole.
func (st *Stage) review(s *Scene, c Case, ending error) error {
	for _, scene := range append([]*Scene{s}, s.others...) {
		if err := scene.Plane.Check(s.Ctx); err != nil && s.Ctx.Err() == nil {
			var death *plane.Death
			if scene == s && !errors.As(err, &death) {
				st.unusable[st.tenant] = err
			}
			return st.blame(c, err)
		}
		if err := scene.gaps(); err != nil {
			return broken{fmt.Errorf("the evidence is incomplete: %w", err)}
		}
	}
	return ending
}

// examine tells a controller that hangs from one that did wrong, when a wait has run out.
func (st *Stage) examine(s *Scene, c Case, ending error) error {
	var failed failure
	if !errors.As(ending, &failed) || !failed.waited || s.suite.APIServer || c.Requirement.Stalls || s.Ctx.Err() != nil {
		return ending
	}
	answered := false
	if err := play(func() { answered = s.canary(s.Timing.Hang(), nil) }); err != nil {
		return err
	} else if answered {
		return ending
	}
	hang := fmt.Sprintf("the subject hangs: it was ready, but during %s it stopped answering, even a new canary for %s", c.ID(), s.Timing.Hang())
	st.unusable[c.Subject] = errors.New(hang)
	return crash{hang + "\n" + failed.message}
}

// blame decides whose doing it was that a Scene was cut short. An apiserver that is the subject has crashed if it ended
// by itself; SIGKILL and SIGTERM come from outside, from a person or for want of memory.
func (st *Stage) blame(c Case, cause error) error {
	var death *plane.Death
	if !errors.As(cause, &death) {
		return cause
	}
	if death.Silence > 0 {
		return fmt.Errorf("the plane hangs: %w", death)
	}
	exit := death.Process.Exit()
	outside := exit.Flooded == 0 && (exit.Signal == syscall.SIGKILL || exit.Signal == syscall.SIGTERM || exit.Signal == 0 && exit.Code == 0)
	if c.Suite.APIServer && death.IsAPIServer() && !outside {
		return crash{"the subject crashed midway: " + death.Error()}
	}
	died := fmt.Errorf("the plane died: %w", death)
	if !c.mayRepeat(died) {
		st.unusable[nil] = died
	}
	return died
}

// mayRepeat reports whether an error is the loss of a trial's plane, which another can replace.
func (c Case) mayRepeat(err error) bool { return c.Requirement.Trial && plane.Replaceable(err) }

// conclude turns how a requirement ended into its outcome.
func conclude(c Case, ending error, result *report.Result) {
	reason, expected := c.Subject.ExpectedFailures[c.ID()]
	result.Expected = reason
	if ending != nil {
		result.Message = ending.Error()
	}
	switch ending := ending.(type) { //nolint:errorlint // a wrapped ending is the cause of a broken step, not an ending
	case nil:
		if result.Outcome = report.Passed; expected {
			result.Outcome, result.Message = report.UnexpectedPass, "it passed, but is listed in expectedFailures: "+reason
		}
	case failure:
		sides := ending.sides.OneLine()
		result.Want, result.Got = sides.Want, sides.Got
		if result.Outcome = report.Failed; expected {
			result.Outcome = report.ExpectedFailure
		}
	case crash: // never what was expected
		result.Outcome, result.Crashed = report.Failed, true
	case skip:
		result.Outcome = report.Skipped
	default:
		result.Stop(ending)
	}
}

// spoil makes a result an error, and keeps what it said.
func spoil(result *report.Result, err error) {
	if result.Outcome == report.Error {
		result.Message += "\nand then, " + err.Error()
		return
	}
	result.Stop(fmt.Errorf("%w\nuntil then the outcome was: %s", err, strings.TrimSpace(string(result.Outcome)+"\n"+result.Message)))
}
