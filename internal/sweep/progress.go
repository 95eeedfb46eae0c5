package sweep

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/telltale/telltale/internal/plan"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/rule"
)

// This file prints what a sweep has found, as it goes and at its end.

// announce prints a finding once. If it has since been grouped with others under a new id, only that id is printed.
func (s *sweep) announce(f *rule.Finding) {
	printed := sets.New[string]()
	for _, id := range f.Deciding {
		printed.Insert(s.announced[id])
		s.announced[id] = f.ID
	}
	printed.Delete("")
	if printed.Len() == 0 {
		s.Console.Finding(s.findingResult(f))
	}
	for _, id := range sets.List(printed.Delete(f.ID)) {
		s.Console.Progress(fmt.Sprintf("%s has the same cause as %s, under which id both are reported", s.id(id), s.id(f.ID)))
	}
}

// summarize prints the findings that have not been printed yet, and counts the trials.
func (s *sweep) summarize() {
	unused, findings, confirmed := maps.Clone(s.Accepted), s.findings(), 0
	for _, f := range findings {
		for _, id := range f.Members {
			entry, _ := s.Accepted.Find(s.Workload, id)
			delete(unused, entry)
		}
		if f.Stands() {
			confirmed++
		}
	}
	for _, f := range slices.SortedStableFunc(slices.Values(findings), (*rule.Finding).Compare) {
		s.announce(f)
	}
	for _, note := range s.waivedNotes() {
		s.Console.Progress("note: " + note)
	}
	var trials, passed, broke, unfired int
	for _, e := range s.Entries {
		if e.Replay > 0 || e.Clean {
			continue
		}
		trials++
		switch {
		case e.isError() || e.Starved:
		case len(e.Violations) > 0:
			broke++
		case e.Fired:
			passed++
		default:
			unfired++
		}
	}
	s.Console.Progress(fmt.Sprintf("%s: %d passed, %d broke a rule, %d never fired; %s confirmed, %d not",
		printable.Count(trials, "trial"), passed, broke, unfired, printable.Count(confirmed, "finding"), len(findings)-confirmed))
	if s.Report.Shard == nil && len(s.Report.NotRun) == 0 && len(unused) > 0 {
		s.Console.Progress("accepted, but not found this time: " + strings.Join(slices.Sorted(maps.Keys(unused)), ", "))
	}
}

// trialsOfLevel returns the plan's, less those that the level leaves out.
func (l *ledger) trialsOfLevel() []plan.Trial {
	return slices.DeleteFunc(slices.Clone(l.plan.Trials), func(t plan.Trial) bool { return t.Spared != "" && !l.Terms.Strict })
}

// byPhase counts trials by phase, as in ": 12 create, 4 delete".
func byPhase(trials []plan.Trial) (text string) {
	counts := map[record.Phase]int{}
	for _, t := range trials {
		counts[t.Phase]++
	}
	for _, phase := range record.AllPhases() {
		if counts[phase] > 0 {
			text += fmt.Sprintf(", %d %s", counts[phase], phase)
		}
	}
	return strings.Replace(text, ",", ":", 1)
}

func (s *sweep) showResult(e *entry) {
	switch {
	case e.Replay > 0 && e.Judged:
		s.Console.Postponed(e.Result.ID, "the replay shows "+e.shows())
	case len(e.Violations) > 0:
		s.Console.Pending(e.Result.ID, "seems to show "+e.shows())
	default:
		s.Console.Result(s.trialResult(e))
	}
}
