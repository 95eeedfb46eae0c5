// Package rule holds the rules that a sweep judges by, one to a file, and groups what breaks them into findings. A rule is a function
// of a trial's record and of what the clean runs have taught, with no client, clock or goroutine. docs/rules.md describes each.
package rule

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// Rule is something that every controller should do.
type Rule struct {
	// Name begins the ids of its findings.
	Name     string
	Sentence string
	// Standalone says that it needs no clean run to compare with, so that any scenario can read its violations.
	Standalone bool
	// check is called once for each fault that has fired, with that as the record's Fault.
	check func(*record.Record, *Judge) []Violation
}

func all() []Rule {
	return []Rule{
		crashes,
		tells,
		noLie,
		recovers,
		backsOff,
		churn,
		noLeak,
		permissions,
		generation,
		drift,
		noHarm,
		applies,
		tellsOfSpec,
		recoversFromSpec,
		noHarmBySpec,
		tellsDuringChange,
		recoversDuringChange,
	}
}

// Names lists the rules.
func Names() []string { return names(all()) }

// StandaloneNames lists those that need no clean run.
func StandaloneNames() []string { return names(standalone()) }

func standalone() []Rule {
	return slices.DeleteFunc(all(), func(rule Rule) bool { return !rule.Standalone })
}

func names(rules []Rule) (names []string) {
	for _, rule := range rules {
		if !slices.Contains(names, rule.Name) { // a rule may have several parts
			names = append(names, rule.Name)
		}
	}
	return names
}

// Violation is a rule broken in one run.
type Violation struct {
	Rule Rule
	// Cause follows the rule's name in the id: the call that went wrong, or what is wrong.
	Cause string
	// Symptom, if set, groups violations of a rule that have different ids but look like one bug.
	Symptom string
	// Detail tells apart violations that have one id and are not one bug.
	Detail    string
	Want, Got string
	// Headline says what is wrong in one sentence, with no full stop.
	Headline string
	// Fix, if set, takes the place of the usual fix for the rule.
	Fix string
	// Request is the call that it is about, if that is not the first that the fault has hit.
	Request *record.Request
	// Source is the subject's own code behind it. A rule sets only a stack that the subject has printed, and a sweep finds the others.
	Source record.Source
	// Disputed is set if careful maintainers may dispute it, and says what it is. At the level core it is only a note.
	Disputed string
	// OnlyLate says that the subject has done what the rule asks, but after the usual time.
	// MayBeOnlyLate says that it might have, had the run waited longer.
	OnlyLate, MayBeOnlyLate bool
	// Proven says that one record is proof enough, as for a crash or a leak. The violation is then a finding even if no replay shows it.
	Proven bool
	// Window is the time that the subject had, if the violation is that it did not do something in time.
	Window analysis.Window
	// Focus is the part of the record that explains it.
	Focus analysis.Focus
	// Circumstance says what the fault did, and FaultView is the index of the record's PerFault view that shows the violation.
	Circumstance string
	FaultView    int
}

// ID is the id of the violation's finding, without the workload's name.
func (v Violation) ID() string { return v.Rule.Name + "." + v.Cause }

// About says what a violation is about, whichever fault has brought it on.
func (v Violation) About() string {
	if v.Detail != "" {
		return v.Cause + " " + v.Detail
	}
	return strings.TrimSpace(cmp.Or(v.Symptom, v.Cause))
}

// Moment is when the violation was plain in its record.
func (v Violation) Moment(r *record.Record) record.Time {
	if v.Request != nil && v.Window.To == 0 {
		return v.Request.At
	}
	return cmp.Or(v.Focus.Decided, v.Window.To-v.Window.Spare, r.End)
}

// CanBeOld reports whether it means anything that another build shows it too. That build runs with the subject's roles, so it would also
// lack a permission that has just been taken away.
func (v Violation) CanBeOld() bool { return v.Rule.Name != permissions.Name }

// occasion ends a headline with the fault that had last fired by a moment, if one had.
func occasion(r *record.Record, at record.Time) string {
	if last, fired := r.LastFired(at); fired {
		return " when " + last.Sentence
	}
	return ""
}

// titleOfObjectBehind names the applied object that a violation in a phase is about.
func titleOfObjectBehind(r *record.Record, phase record.Phase, at record.Time) string {
	return analysis.ObjectBehind(r, phase, at).Title()
}
