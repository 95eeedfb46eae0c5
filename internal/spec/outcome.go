package spec

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/report"
)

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
	if !errors.As(ending, &failed) || !strings.HasPrefix(failed.message, "Timed out") || s.suite.APIServer || c.Requirement.Stalls || s.Ctx.Err() != nil {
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
	exit := death.Process.Exit()
	outside := exit.Flooded == 0 && (exit.Signal == syscall.SIGKILL || exit.Signal == syscall.SIGTERM || exit.Signal == 0 && exit.Code == 0)
	if c.Suite.APIServer && death.IsAPIServer() && !outside {
		return crash{"the subject crashed midway: " + death.Error()}
	}
	st.unusable[nil] = fmt.Errorf("the plane died: %w", death)
	return st.unusable[nil]
}

// judge turns how a requirement ended into its outcome.
func judge(c Case, ending error, result *report.Result) {
	reason, expected := c.Subject.ExpectedFailures[c.ID()]
	result.Expected = reason
	if ending != nil {
		result.Message = ending.Error()
	}
	switch ending.(type) { //nolint:errorlint // a wrapped ending is the cause of a broken step, not an ending
	case nil:
		if result.Outcome = report.Passed; expected {
			result.Outcome, result.Message = report.UnexpectedPass, "it passed, but is listed in expectedFailures: "+reason
		}
	case failure:
		if result.Outcome = report.Failed; expected {
			result.Outcome = report.ExpectedFailure
		}
	case crash: // never what was expected
		result.Outcome, result.Crashed = report.Failed, true
	case skip:
		result.Outcome = report.Skipped
	default:
		result.Outcome = report.Error
	}
}

// spoil makes a result an error, and keeps what it said.
func spoil(result *report.Result, err error) {
	if result.Outcome == report.Error {
		result.Message += "\nand then, " + err.Error()
		return
	}
	result.Message = strings.TrimSpace(fmt.Sprintf("%v\nuntil then the outcome was: %s\n%s", err, result.Outcome, result.Message))
	result.Outcome = report.Error
}
