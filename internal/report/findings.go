package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// This file describes a sweep's findings and trials for all formats.

// SweepLevel is the level of a sweep's results.
const SweepLevel = "sweep"

// unit is what the report counts.
func (r *Report) unit() string {
	if r.Sweep {
		return "trial"
	}
	return "requirement"
}

// findingStatus is one of the groups into which findings are sorted.
type findingStatus struct {
	outcome     Outcome
	word, title string
	old         bool
}

var findingStatuses = []findingStatus{
	{outcome: Failed, word: "new", title: "New findings"},
	{outcome: ExpectedFailure, word: "accepted", title: "Accepted findings"},
	{outcome: ExpectedFailure, word: "old", title: "Findings that the base has too", old: true},
	{outcome: Skipped, word: "unconfirmed", title: "Findings that no replay has confirmed"},
}

func (r Result) finding() bool { return len(r.Trials) > 0 }

// findings returns the indexes of the findings with a status.
func (r *Report) findings(s findingStatus) (indexes []int) {
	for i, result := range r.Results {
		if result.finding() && result.Outcome == s.outcome && result.Old == s.old {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// shortReason says in one line what a finding has seen.
func (r Result) shortReason() string {
	return brief(strings.Join(strings.Fields(cmp.Or(r.Headline, r.Got, r.Sentence)), " "))
}

// maxFrames is how many frames of a finding's source are shown as text.
const maxFrames = 8

// describeSource has a line for each frame of a finding's source, or says why there is none.
func (r Result) describeSource() string {
	var lines []string
	for _, f := range r.Source {
		lines = append(lines, strings.TrimSpace(f.Position()+"  "+f.Function))
	}
	if r.NoSource != "" {
		return "unknown: " + brief(r.NoSource)
	}
	return strings.Join(firstOf(lines, maxFrames, brief), "\n")
}

// trialIDs are those of the trials that show a finding.
func (r Result) trialIDs() (ids []string) {
	for _, name := range r.Trials {
		ids = append(ids, r.suite()+"/"+name)
	}
	return ids
}

// worstByTrial maps the id of each trial that has run to the index of its worst result. That is the trial's own result, or a finding
// that it shows.
func (r *Report) worstByTrial() map[string]int {
	indexes := map[string]int{}
	for i, result := range r.Results {
		ids := result.trialIDs()
		if !result.finding() && !result.NotRun {
			ids = []string{result.ID}
		}
		for _, id := range ids {
			if known, ok := indexes[id]; !ok || result.Outcome.worse(r.Results[known].Outcome) {
				indexes[id] = i
			}
		}
	}
	return indexes
}

// notRunIDs returns the ids of what was selected, or belongs to the level, and did not run.
func (r *Report) notRunIDs() []string {
	ids := slices.Clone(r.NotRun)
	for _, result := range r.Results {
		if result.NotRun {
			ids = append(ids, result.ID)
		}
	}
	return ids
}

// sweepTally counts findings and trials: "1 new finding, 2 accepted · 40 trials: 35 passed, 5 broke a rule".
func (r *Report) sweepTally() string {
	text := "no new finding"
	if n := len(r.findings(findingStatuses[0])); n > 0 {
		text = printable.Count(n, "new finding")
	}
	for _, s := range findingStatuses[1:] {
		if n := len(r.findings(s)); n > 0 {
			text += fmt.Sprintf(", %d %s", n, s.word)
		}
	}
	counts, total := map[string]int{"did not run": len(r.notRunIDs())}, len(r.notRunIDs())
	for id, i := range r.worstByTrial() {
		if result := r.Results[i]; !cleanRun(id) {
			counts[result.trialWords()]++
			total++
		}
	}
	var parts []string
	for _, words := range []string{"passed", "broke a rule", "never fired", "had no result", "ended in an error", "did not run"} {
		if counts[words] > 0 {
			parts = append(parts, fmt.Sprint(counts[words], " ", words))
		}
	}
	return strings.TrimSuffix(text+" · "+printable.Count(total, "trial")+": "+strings.Join(parts, ", "), ": ")
}

// cleanRun reports whether an id is that of the runs with no fault, or of one of them.
func cleanRun(id string) bool {
	_, name, _ := strings.Cut(id, "/")
	return strings.HasPrefix(name+".", "clean.")
}

// trialWords describe the outcome of a trial whose worst result is this one.
func (r Result) trialWords() string {
	switch {
	case r.finding():
		return "broke a rule"
	case r.Outcome == Passed:
		return "passed"
	case r.Starved:
		return "had no result"
	case r.Outcome == Skipped:
		return "never fired"
	}
	return "ended in an error"
}
