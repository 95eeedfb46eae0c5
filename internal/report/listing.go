package report

import (
	"cmp"
	"slices"
	"strings"
)

// listing is all that the page has a row for: the results, and after them the trials that show their findings.
type listing struct {
	*Report
	all   []Result
	names []string
	// trials has the indexes of the latter.
	trials map[trialKey]int
}

// trialKey tells apart the runs of one trial in a merged report.
type trialKey struct{ id, subject, kubernetes, plane string }

func (r Result) keyOf(trialID string) trialKey {
	return trialKey{trialID, r.Subject, r.Kubernetes, r.Plane}
}

// newListing gives each trial the outcome of its worst finding.
func newListing(r *Report) listing {
	l := listing{Report: r, all: slices.Clone(r.Results), trials: map[trialKey]int{}}
	described := map[trialKey]Result{}
	for _, trial := range r.FindingTrials {
		described[trial.keyOf(trial.ID)] = trial
	}
	for _, i := range r.rankedFindings() {
		for _, id := range r.Results[i].trialIDs() {
			key := r.Results[i].keyOf(id)
			if trial, ok := described[key]; ok {
				delete(described, key)
				trial.Outcome, trial.Trials = r.Results[i].Outcome, nil
				l.trials[key], l.all = len(l.all), append(l.all, trial)
			}
		}
	}
	l.names = (&Report{Kubernetes: r.Kubernetes, Plane: r.Plane, Results: l.all}).names()
	return l
}

// isTrial reports whether an index is that of a finding's trial.
func (l listing) isTrial(i int) bool { return i >= len(l.Results) }

// trialOf returns the index of one of a finding's trials, or -1 if the report does not describe it.
func (l listing) trialOf(finding int, id string) int {
	if i, ok := l.trials[l.all[finding].keyOf(id)]; ok {
		return i
	}
	return -1
}

// worstFirst returns all indexes in the order in which they get room: the findings by rank, and the others by outcome.
func (l listing) worstFirst() []int {
	var others []int
	for i, result := range l.all {
		if !result.finding() {
			others = append(others, i)
		}
	}
	rank := func(i int) int {
		switch result := l.all[i]; {
		case result.NotRun: // there can be many of these, and they have nothing to show
			return len(outcomes)
		case l.isTrial(i):
			return slices.Index(outcomes, ExpectedFailure)
		default:
			return slices.Index(outcomes, result.Outcome)
		}
	}
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
	return append(l.rankedFindings(), others...)
}

// maxMarks is how many entries a result's timeline has room for.
func (l listing) maxMarks(i int) int {
	switch {
	case l.isTrial(i):
		return maxMarksTrial
	case l.all[i].Outcome.NeedsExplaining() || l.all[i].finding():
		return maxMarks
	}
	return maxMarksPassed
}

// relate links the rows of findings and those of their trials, both ways.
func (l listing) relate(rows map[int]*row) {
	link := func(from *row, as string, to int, id string) {
		if _, name, _ := strings.Cut(id, "/"); from != nil && len(from.Related) < maxRelated {
			from.RelatedAs, from.Related = as, append(from.Related, related{brief(name), rows[to]})
		}
	}
	for _, i := range l.rankedFindings() {
		for _, id := range l.all[i].trialIDs() {
			link(rows[i], "trials", l.trialOf(i, id), id)
			link(rows[l.trialOf(i, id)], "shows", i, l.all[i].ID)
		}
	}
}
