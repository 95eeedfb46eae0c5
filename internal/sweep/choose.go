package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plan"
	"github.com/telltale/telltale/internal/trial"
)

// This file decides which trials of the plan a sweep runs.

// matches returns a test of whether a glob of the focus selects a trial. One with a second fault also selects the first, from whose
// record that is planned.
func (s *sweep) matches(name string) func(glob string) bool {
	return func(glob string) bool {
		first, _, _ := strings.Cut(glob, "+")
		return slices.ContainsFunc([]string{glob, first}, func(glob string) bool { return match.Glob(glob, name) || match.Glob(glob, s.id(name)) })
	}
}

// isChosen reports whether the focus or, with none, the level has a trial.
func (s *sweep) isChosen(t plan.Trial) bool {
	if len(s.options.Focus) > 0 {
		return slices.ContainsFunc(s.options.Focus, s.matches(t.Name))
	}
	return s.Terms.Strict || t.Spared == ""
}

// choose returns the trials that the focus, the level and the shard leave.
func (s *sweep) choose(mine func(plan.Trial) bool) (trials []plan.Trial, err error) {
	names := []string{trial.CleanName}
	unmatched := slices.DeleteFunc(slices.Clone(s.options.Focus), s.matches(trial.CleanName))
	for _, t := range s.plan.Trials {
		names, unmatched = append(names, t.Name), slices.DeleteFunc(unmatched, s.matches(t.Name))
		switch chosen := s.isChosen(t); {
		case s.hasRun(t.Name):
		case chosen && mine(t):
			trials = append(trials, t)
		case !chosen && (s.Terms.Strict || t.Spared == ""):
			s.Report.NotRun = append(s.Report.NotRun, s.id(t.Name))
		}
	}
	if len(unmatched) > 0 {
		return nil, fmt.Errorf("--focus matches nothing in the plan: %s", yamlfile.Unknown("trial", unmatched[0], names))
	}
	return trials, nil
}
