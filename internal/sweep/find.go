package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/trial"
)

// Found is all that a saved sweep knows of one finding.
type Found struct {
	// Occurrence is the violation, in the run that shows it.
	rule.Occurrence
	// Planned is the trial of that run, unless it has no fault.
	Planned trial.Trial
	// Beside are the ids of the other findings of that run and of the clean runs. Members are the ids that are grouped into this one.
	Beside, Members []string
	// AppliedKinds are those of the objects that the subject was to act on.
	AppliedKinds []string
	// Usual is what looks like a failure in that run, and what the subject says with no fault too.
	Usual []string
	Terms analysis.Terms
	// File is the workload's, Done its condition, and Flags those with which the sweep was run.
	File, Done string
	Flags      []string
}

// Find returns a finding of the sweep in dir, or a member of one, by its id.
func Find(dir, id string) (*Found, error) {
	l, err := reopen(dir)
	if err != nil {
		return nil, err
	}
	var ids []string
	id = strings.TrimPrefix(id, l.Workload+"/")
	for _, f := range l.findings() {
		all := slices.Concat(f.Shown, f.Occurrences)
		if i := slices.IndexFunc(all, func(o rule.Occurrence) bool { return o.ID == id }); i >= 0 {
			if isUpgrade(all[i].Run.Trial) {
				return nil, fmt.Errorf("%s is of the upgrade, and a scenario has no earlier build to begin with", id)
			}
			r, err := loadRecord(l.dir, (&entry{Run: *all[i].Run}).name(), l.Terms)
			if err != nil {
				return nil, err
			}
			found := l.describe(all[i], f)
			found.Usual = l.judge.UsualFailuresIn(r.PerFault()[found.FaultView])
			return found, nil
		}
		ids = append(ids, f.Members...)
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("the sweep in %s has no findings", dir)
	}
	return nil, fmt.Errorf("in %s: %s", dir, yamlfile.Unknown("finding", id, ids))
}

func (l *ledger) describe(o rule.Occurrence, f *rule.Finding) *Found {
	found := &Found{Occurrence: o, Members: f.Members, Terms: l.Terms, File: l.File, Done: l.Done, Flags: l.Rerun[min(3, len(l.Rerun)):]}
	if place := l.places[o.Run.Trial]; place > 0 {
		found.Planned = l.plan.Trials[place-1].Trial
	}
	for _, applied := range l.clean[trial.FirstClean].Applied {
		found.AppliedKinds = append(found.AppliedKinds, applied.Kind)
	}
	found.AppliedKinds = slices.Compact(slices.Sorted(slices.Values(found.AppliedKinds)))
	// A violation's id can depend on the other trials. A pinned trial runs alone, so the ids are worked out again without the others.
	runs := slices.DeleteFunc(l.runs(), func(run *rule.Run) bool { return !run.Clean && run.Trial != o.Run.Trial })
	for _, other := range rule.Findings(runs, func(string) string { return "" }) {
		if slices.ContainsFunc(other.Occurrences, func(s rule.Occurrence) bool {
			return s.Run == o.Run && s.Violation.ID() == o.Violation.ID() && s.Detail == o.Detail
		}) {
			found.Members = append(slices.Clip(found.Members), other.Members...)
		} else {
			found.Beside = append(found.Beside, other.Members...)
		}
	}
	return found
}
