package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/record/secret"
	"github.com/telltale/telltale/internal/report"
)

// Unchecked is the result of a case that could not be tried.
func Unchecked(c *Case, cause error) report.Result {
	result := c.result()
	result.Stop(cause)
	result.Message, result.NotRun = "not run: "+result.Message, true
	return result
}

func (c *Case) result() report.Result {
	return report.Result{ID: c.ID(), Level: string(c.Level), Sentence: c.Sentence, Subject: c.Subject.Name}
}

// Reach is the subjects that a broken set-up keeps from being checked.
type Reach int

// The reaches.
const (
	NoSubject Reach = iota
	ThisSubject
	// AllSubjects is the reach of a stock plane that does not start, or has died.
	AllSubjects
)

// Unusable says whose cases can no longer be checked, after a case.
func (st *Stage) Unusable(c *Case) Reach {
	switch {
	case st.unusable[nil] != nil:
		return AllSubjects
	case st.unusable[c.Subject] != nil:
		return ThisSubject
	}
	return NoSubject
}

// planeAttempts is how many planes in a row may be too slow to start.
const planeAttempts = 3

// Warm starts the plane for cases like this one. If that fails, the first of them tries again and says why.
func (st *Stage) Warm(ctx context.Context, c *Case) {
	if st.ready(ctx, c) != nil {
		_ = st.dropPlane()
	}
}

// Check checks one case.
func (st *Stage) Check(ctx context.Context, c *Case) report.Result {
	for _, first := range c.Before {
		if result := st.Check(ctx, first); result.Outcome != report.Passed {
			result.ID, result.Level, result.Sentence = c.ID(), string(c.Level), c.Sentence
			result.Message = "in the run " + first.Name + ", which comes first: " + result.Message
			return result
		}
	}
	redactor := secretsOf(c.Subject, c.IsPublic)
	result := st.check(ctx, c, redactor)
	result.Plane = string(st.kind())
	for _, text := range []*string{&result.Message, &result.Cause, &result.Want, &result.Got} {
		*text = redactor.String(*text)
	}
	return result
}

func (st *Stage) check(ctx context.Context, c *Case, redactor *secret.Redactor) report.Result {
	result := c.result()
	if ctx.Err() != nil {
		return Unchecked(c, context.Cause(ctx))
	} else if err := cmp.Or(st.unusable[nil], st.unusable[c.Subject]); err != nil {
		return Unchecked(c, err)
	}
	if c.Undeclared != "" {
		result.Outcome, result.Optional, result.Message = report.Skipped, true, "the subject declares no "+c.Undeclared
		return result
	}
	err := st.ready(ctx, c)
	// A stock plane's slow start is the machine's doing, and says nothing about the next.
	for attempt := 1; attempt < planeAttempts && (plane.Slow(err) || c.mayRepeat(err)) && st.apiServerSubject == nil && st.Cluster == nil && ctx.Err() == nil; attempt++ {
		result.Notes = []string{"a plane did not start in time, and another took its place"}
		err = st.dropPlane()
		if err == nil {
			err = st.ready(ctx, c)
		}
	}
	if err != nil {
		result.Notes = nil
		if ctx.Err() == nil {
			st.unusable[st.apiServerSubject] = err
		}
		result.Stop(errors.Join(err, st.dropPlane()))
		return result
	}
	result.Kubernetes = st.plane.Version
	if reason := st.lack(c); reason != "" {
		result.Outcome, result.Message = report.Skipped, reason
		return result
	}
	st.perform(ctx, c, redactor, &result)
	return result
}

// lack says what a case needs and cannot have here, if anything.
func (st *Stage) lack(c *Case) string {
	own := c.Subject.Starts()
	if c.Plane.APIServer && own && st.kind() == plane.Existing {
		return "an apiserver cannot be put into an existing cluster; --subject kubernetes checks the one that is there"
	}
	for _, need := range c.Needs {
		if has := st.plane.Has(need) || need == OwnProcess && own || need == KnownUser && (own || c.Subject.User != ""); !has {
			return fmt.Sprintf("this needs %s, which this run on the plane %q does not have", need, st.kind())
		}
	}
	return ""
}

// perform runs a case on a plane that is up.
func (st *Stage) perform(run context.Context, c *Case, redactor *secret.Redactor, result *report.Result) {
	begun := time.Now()
	limit := st.Timing.Requirement() + st.Timing.Scale(c.Patience)
	ctx, cancel := context.WithTimeoutCause(run, limit, fmt.Errorf("the requirement did not end within %s", limit))
	defer cancel()
	ctx, unbind := st.plane.Bind(ctx)
	defer unbind()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	s := &Session{Ctx: ctx, Timing: st.Timing, Plane: st.plane, Client: st.plane.Track(), stage: st, of: c, end: end, Secrets: redactor, recording: begun}
	s.Subject = newSubject(s, c.Subject)
	ending := os.MkdirAll(st.workDir, 0o700)
	if ending == nil {
		ending = st.noteUnusable(c, c.run(s))
	}
	result.Started = s.recording
	ending = st.confirm(s, c, ending)
	entries := s.evidence(begun)
	if s.Diagnose != nil && ctx.Err() == nil {
		ending = st.noteUnusable(c, s.Diagnose(ending))
	}
	s.Subject.stop(ctx.Err() == nil)
	if ctx.Err() != nil {
		ending = st.attribute(c, cmp.Or(st.plane.Hang(), context.Cause(ctx)))
	}
	conclude(c, ending, result)
	result.Notes, result.Starved = append(result.Notes, s.Subject.notes...), errors.Is(ending, ErrStarved) || c.mayRepeat(ending)

	alive := st.plane.Err() == nil
	keep := st.Keep && result.Outcome.Bad() && st.Cluster == nil && st.kept == nil && alive && run.Err() == nil
	// A plane that is about to be thrown away needs no cleaning up, and could be slow to take it.
	discarded := st.plane.Has(plane.Disposable) && (run.Err() != nil || st.unusable[nil] != nil)
	cleanUpErr := s.cleanUp(keep || discarded || !alive)
	if keep {
		cleanUpErr = errors.Join(cleanUpErr, st.keep())
	} else if !alive {
		cleanUpErr = st.dropPlane()
	}
	if err := errors.Join(cleanUpErr, scratch.RemoveAll(st.workDir)); err != nil {
		addError(result, fmt.Errorf("cleaning up: %w", err))
	}
	entries = append(entries, s.output(begun, entries)...)
	skippedBefore := s.Plane.Clock.At(begun).Sub(begun)
	for i := range entries { // so that the timeline begins at the real time, and goes on in the subject's
		entries[i].Time = s.Plane.Clock.At(entries[i].Time).Add(-skippedBefore)
	}
	st.store(c, evidence.Redact(redactor, entries), result)
	result.Seconds = time.Since(begun).Round(time.Millisecond).Seconds()
}

func (st *Stage) store(c *Case, entries []evidence.Entry, result *report.Result) {
	if st.Out != "" && c.Evidence != "" {
		if err := evidence.Write(filepath.Join(st.Out, filepath.FromSlash(c.Evidence)), entries); err != nil {
			addError(result, fmt.Errorf("writing the evidence: %w", err))
		} else {
			result.Evidence = c.Evidence
		}
	}
	if result.Outcome.NeedsExplaining() || c.Plane.Pooled {
		result.Timeline = evidence.Short(entries)
	}
}
