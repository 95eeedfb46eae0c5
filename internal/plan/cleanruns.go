package plan

import (
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// cleanRuns are the two from which a plan is made, and what all four have taught.
type cleanRuns struct {
	first, second *record.Record
	*analysis.Baseline
}

// both reports whether each run has a request in a phase, or with none in any, that passes a test.
func (c cleanRuns) both(phase record.Phase, test func(record.Request) bool) bool {
	has := func(r *record.Record) bool {
		began, ended := r.Span(phase)
		return slices.ContainsFunc(r.Requests, func(request record.Request) bool {
			return (phase == "" || request.At >= began && request.At <= ended) && test(request)
		})
	}
	return has(c.first) && has(c.second)
}

// phases are those that the trials go through. A deletion that hangs even with no fault is left out.
func (c cleanRuns) phases() []record.Phase {
	return slices.DeleteFunc(record.Phases(), func(phase record.Phase) bool {
		began, _ := c.first.Span(phase)
		return began == 0 || phase == record.Delete && c.Hangs
	})
}
