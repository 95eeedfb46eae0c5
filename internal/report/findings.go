package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// This file has what every format says of a sweep.

// SweepLevel is the level of a sweep's results.
const SweepLevel = "sweep"

// swept reports whether all is of sweeps. The reports of earlier releases show that only by their results.
func (r *Report) swept() bool {
	return r.Sweep || len(r.Results) > 0 && !slices.ContainsFunc(r.Results, func(result Result) bool { return result.Level != SweepLevel })
}

// unit is what the report counts.
func (r *Report) unit() string {
	if r.swept() {
		return "trial"
	}
	return "requirement"
}

// standing is what a finding comes to.
type standing struct {
	outcome     Outcome
	word, title string
}

var standings = []standing{
	{Failed, "new", "New findings"}, {ExpectedFailure, "accepted", "Accepted findings"}, {Skipped, "unconfirmed", "Findings that no replay has confirmed"},
}

func (r Result) finding() bool { return len(r.Trials) > 0 }

// findings returns the indexes of those with a standing.
func (r *Report) findings(s standing) (indexes []int) {
	for i, result := range r.Results {
		if result.finding() && result.Outcome == s.outcome {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// gist is one line on what a finding has seen.
func (r Result) gist() string {
	return brief(strings.Join(strings.Fields(cmp.Or(r.Got, r.Sentence)), " "))
}

// trialIDs are those of the trials that show a finding.
func (r Result) trialIDs() (ids []string) {
	for _, name := range r.Trials {
		ids = append(ids, r.suite()+"/"+name)
	}
	return ids
}

// decisive returns, by the id of each trial that has run, the index of the worst result that is its own or a finding that it shows.
func (r *Report) decisive() map[string]int {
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

// left returns the ids of what was selected, or belongs to the level, and did not run.
func (r *Report) left() []string {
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
	if n := len(r.findings(standings[0])); n > 0 {
		text = printable.Count(n, "new finding")
	}
	for _, s := range standings[1:] {
		if n := len(r.findings(s)); n > 0 {
			text += fmt.Sprintf(", %d %s", n, s.word)
		}
	}
	counts, total := map[string]int{"did not run": len(r.left())}, len(r.left())
	for id, i := range r.decisive() {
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

// trialWords say what has become of a trial for which this is the decisive result.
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
