package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale/telltale/internal/printable"
)

// This file says why a sweep has not finished.

// ending is one reason. Its Details are errors or ids.
type ending struct {
	ID, Title, Text string
	Details         []string
}

// endings is empty for a sweep that has run all that it was asked to, and for any other run.
func (r *Report) endings() (endings []ending) {
	if !r.Sweep {
		return nil
	}
	if r.Interrupted {
		endings = append(endings, ending{ID: "interrupted", Title: "The sweep was interrupted.", Text: "The results so far are below."})
	}
	var starved []string
	for i, name := range r.names() {
		if r.Results[i].Starved {
			starved = append(starved, name)
		}
	}
	if len(starved) > 0 {
		endings = append(endings, ending{
			ID: "starved", Title: "The machine was overloaded, or a control plane hung or was killed.", Details: firstOf(starved, maxProblems, brief),
			Text: fmt.Sprintf("That has left %s without a result, and says nothing about the operator. Free the machine, or lower --procs.",
				printable.Count(len(starved), "trial")),
		})
	}
	if r.OutOfBudget {
		endings = append(endings, ending{ID: "budget", Title: "The time budget ran out.", Text: "The trials that did not run may have more findings."})
	}
	if failures := slices.Concat(r.Errors, r.errorCauses()); len(failures) > 0 {
		endings = append(endings, ending{
			ID: "erred", Title: "The sweep ended in an error.", Text: "An error is no finding: it has kept something from being checked.",
			Details: firstOf(failures, maxProblems, longText),
		})
	}
	return endings
}

// errorCauses has a line for each distinct cause that has stopped a result, other than the machine or an interruption.
func (r *Report) errorCauses() (lines []string) {
	seen := map[string]bool{}
	for _, result := range r.Results {
		cause := cmp.Or(result.Cause, result.reason())
		if result.Outcome.known() == Error && !result.Starved && !seen[cause] && (!result.NotRun || !r.Interrupted) {
			seen[cause], lines = true, append(lines, result.ID+": "+cause)
		}
	}
	return lines
}
