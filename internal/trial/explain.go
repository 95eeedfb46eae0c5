package trial

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial/env"
	"github.com/telltale/telltale/internal/trial/step"
)

// This file words why a trial has ended before its last step.

// explain turns a step's error into the one with which the case ends.
func (r *runner) explain(err error) error {
	number := r.Script.StepNumber
	var unmet step.Unmet
	var failure stage.Failure
	switch {
	case errors.As(err, &failure):
		return failure
	case analysis.GoneForGood(r.Record) && !r.Judged && (errors.Is(err, env.ErrSubjectGone) || errors.As(err, &unmet)):
		return stage.Fail(fmt.Sprintf("step %d: the subject does not crash, or keep exiting", number), "it "+r.lastExit().Summary)
	case errors.As(err, &unmet):
		if err := r.unfired(fmt.Sprintf("; step %d would have failed, wanting %s, with %s", number, unmet.Want, unmet.Got)); err != nil {
			return err
		}
		failure = stage.Fail(fmt.Sprintf("step %d: %s", number, unmet.Want), unmet.Got)
		failure.Message = strings.TrimSpace(failure.Message + "\n" + unmet.Diff)
		return failure
	case r.Judged: // the steps are a planner's, and their numbers would tell nobody anything
		return err
	}
	return fmt.Errorf("step %d: %w", number, err)
}

func (r *runner) lastExit() (last record.Exit) {
	for _, p := range r.Record.Processes {
		if p.Exit != nil {
			last = *p.Exit
		}
	}
	return last
}

// unfired returns an error if a fault that has been injected has never fired. remark follows that sentence.
func (r *runner) unfired(remark string) error {
	for _, f := range r.Faults {
		if f.Injected > 0 && f.Hits() == 0 {
			return fmt.Errorf("the fault of step %d, %s, never fired%s%s", f.StepNumber, f.Spec, remark, r.nearMisses(f))
		}
	}
	return nil
}

// nearMisses words the calls that the subject has made in place of a fault's, to follow a sentence.
func (r *runner) nearMisses(f *env.Fault) string {
	if f.Spec.Object != "" {
		return ": the subject has made no such object, or admission has refused the change"
	}
	var all, near []string
	for _, request := range r.Record.Requests {
		text := strings.TrimSpace(request.String() + " " + request.Target)
		if slices.Contains(all, text) || request.Service != f.Call.Service {
			continue
		}
		all = append(all, text)
		if request.Resource == f.Call.Resource {
			near = append(near, text)
		}
	}
	if len(near) == 0 {
		near = all
	}
	return "\nof the subject's calls, the nearest are: " + match.List(near, "none", func(text string) string { return text })
}
