package sweep

import (
	"strings"

	"github.com/telltale/telltale/internal/report"
)

// findingTrials describes the first run of each trial that has broken a rule. A finding has the evidence of only one of its trials.
func (l *ledger) findingTrials() (trials []report.Result) {
	seen := map[string]bool{}
	for _, e := range l.Entries {
		if len(e.Violations) == 0 || seen[e.Trial] {
			continue
		}
		seen[e.Trial] = true
		result, lines := l.result(e), []string{e.Violations[0].Circumstance}
		for _, v := range e.Violations {
			lines = append(lines, v.Rule.Name+": "+v.Got)
		}
		result.ID, result.Outcome, result.Message, result.Timeline = l.id(e.Trial), report.Failed, strings.Join(lines, "\n"), nil
		trials = append(trials, result)
	}
	return trials
}
