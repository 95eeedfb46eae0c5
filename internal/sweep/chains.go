package sweep

import (
	"slices"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/rule"
)

// This file reduces what a chain of changes has shown to one change from the sample, before anything is replayed.

// linksOf returns the trials that each make one change of a trial, if that is a chain.
func (l *ledger) linksOf(name string) []string {
	if place := l.places[name]; place > 0 {
		return l.plan.Trials[place-1].Links
	}
	return nil
}

// reduceChains takes from each run of a chain the violations whose rules one of its changes breaks by itself. What is left needs several changes.
func (l *ledger) reduceChains() {
	for _, chain := range l.Entries {
		chain.Violations = slices.DeleteFunc(chain.Violations, func(v rule.Violation) bool {
			alone := len(l.linksBreaking(chain, v)) > 0
			if alone {
				chain.reduced = append(chain.reduced, v)
			}
			return alone
		})
	}
}

// linksBreaking returns the trials that make one change of a chain, and break the rule of one of some violations.
func (l *ledger) linksBreaking(chain *entry, violations ...rule.Violation) []string {
	return slices.DeleteFunc(slices.Clone(l.linksOf(chain.Trial)), func(link string) bool {
		i := slices.IndexFunc(l.Entries, func(e *entry) bool { return e.name() == link }) // a saved sweep may have had another order
		return i < 0 || !slices.ContainsFunc(l.Entries[i].Violations, func(alone rule.Violation) bool {
			return slices.ContainsFunc(violations, func(v rule.Violation) bool { return v.Rule.Name == alone.Rule.Name })
		})
	})
}

// isPending reports whether a trial has been given to the engine, and has not ended.
func (s *sweep) isPending(name string) bool {
	for _, e := range s.pending {
		if e.Trial == name && e.Replay == 0 {
			return true
		}
	}
	return false
}

// linkJobs returns the jobs that try each change of a chain by itself, if that has broken a rule.
func (s *sweep) linkJobs(chain *entry) (jobs []engine.Job) {
	for _, link := range s.linksOf(chain.Trial) {
		if chain.Replay == 0 && len(chain.Violations) > 0 && !s.hasRun(link) && !s.isPending(link) {
			jobs = append(jobs, s.jobs(rule.Run{Trial: link})...)
			s.Report.NotRun = slices.DeleteFunc(s.Report.NotRun, func(id string) bool { return id == s.id(link) })
		}
	}
	return jobs
}

// findingsSoFar leaves out the chains whose changes are still being tried one by one.
func (s *sweep) findingsSoFar() []*rule.Finding {
	return s.findingsIn(slices.DeleteFunc(s.runs(), func(run *rule.Run) bool { return slices.ContainsFunc(s.linksOf(run.Trial), s.isPending) }))
}

// isLink reports whether a trial makes one of the changes of a chain that has broken a rule.
func (l *ledger) isLink(name string) bool {
	return slices.ContainsFunc(l.Entries, func(e *entry) bool { return len(e.Violations) > 0 && slices.Contains(l.linksOf(e.Trial), name) })
}
