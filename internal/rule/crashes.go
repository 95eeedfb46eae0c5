package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stack"
)

var crashes = Rule{
	Name: "crashes", Sentence: "the subject does not crash", Standalone: true,
	check: func(r *record.Record, j *Judge) (found []Violation) {
		for _, p := range r.Processes {
			for i, line := range p.Output {
				if analysis.RecoveredPanic.MatchString(line.Text) && !analysis.Crashed(p) {
					frames := stack.OfCrash(p.Output, i)
					symptom := state.MaskNumbers(analysis.RecoveredPanic.FindString(line.Text)) + innermost(frames)
					found = append(found, Violation{
						Cause: j.placeOf(r, "crashes", symptom, line.At), Symptom: symptom, Proven: true,
						Headline: "The subject logs a panic or an uncaught exception" + occasion(r, line.At), Source: record.Source{Frames: frames},
						Want: "no panic or uncaught exception", Got: cmp.Or(p.Program, "it") + " went on after " + printable.Cut(strings.TrimSpace(line.Text), 400),
					})
				}
			}
			if analysis.Crashed(p) && isLastFault(r, p.Exit.At) {
				frames := uncaughtStack(p)
				symptom := cmp.Or(state.MaskNumbers(analysis.UncaughtError(p)), fmt.Sprint("ends by ", p.Exit.Signal, p.Exit.Code)) + innermost(frames)
				got := cmp.Or(p.Program, "it") + " " + p.Exit.Summary
				if words := printable.Cut(analysis.UncaughtError(p), 400); !strings.Contains(got, words) {
					got = words + "; " + got
				}
				v := Violation{Cause: r.Fault.Place, Symptom: symptom, Want: "the subject survives the fault", Got: got}
				v.Headline, v.Source.Frames = "The subject crashes"+occasion(r, p.Exit.At), frames
				v.Proven = !killedFromOutside(p.Exit)
				if j.givesUpAtStart(r, p) {
					v.Disputed = "it ends a start that fails with a panic or an exception, which names the cause"
				} else if analysis.LoggedItsTraceback(p) && analysis.DiesOfFault(p, analysis.SignatureOf(r)) {
					v.Disputed = "it logs the fault's error with its stack, and exits"
				}
				found = append(found, v)
			}
		}
		return found
	},
}

// isLastFault reports whether no other fault has fired after the record's Fault, by a moment.
func isLastFault(r *record.Record, at record.Time) bool {
	last, fired := r.LastFired(at)
	return !fired || last.Place == r.Fault.Place
}

// uncaughtStack returns the subject's own frames in the stack with which a process has ended.
func uncaughtStack(p record.Process) []record.Frame {
	report := analysis.UncaughtError(p)
	for i, line := range slices.Backward(p.Output) {
		if report != "" && line.Text == report {
			return stack.OfCrash(p.Output, i)
		}
	}
	return nil
}

// innermost is a part of a crash's symptom, since two nil pointers in different places give the same message.
func innermost(frames []record.Frame) string {
	if len(frames) == 0 {
		return ""
	}
	return " at " + frames[0].Position()
}

// killedFromOutside reports whether a person or the kernel's OOM killer may have ended the process.
func killedFromOutside(e *record.Exit) bool {
	signal := syscall.Signal(cmp.Or(e.Signal, e.Code-128))
	return !e.Flooded && (signal == syscall.SIGKILL || signal == syscall.SIGTERM)
}

// givesUpAtStart reports whether a process died of the fault's own error before it began any work. Many main functions exit in that way.
func (j *Judge) givesUpAtStart(r *record.Record, p record.Process) bool {
	atStart := r.Fault.Own || r.Fault.Withholds || slices.ContainsFunc(r.Hits(), j.Own.Has) // a call may serve the objects too
	return atStart && analysis.Untouched(r, p.Exit.At) && analysis.DiesOfFault(p, analysis.SignatureOf(r))
}
