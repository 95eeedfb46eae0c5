package rule

import (
	"cmp"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// Judge applies the rules to records.
type Judge struct {
	*analysis.Baseline
	// inCleanRuns has the rule and the symptom of each violation that the clean runs show.
	inCleanRuns map[[2]string]bool
	// blocked is set if a missing permission kept a clean run from making progress. Nothing has been learnt then.
	blocked bool
}

// NewJudge returns a Judge that has learnt from the clean runs.
func NewJudge(terms analysis.Terms, clean analysis.CleanRuns) *Judge {
	j := &Judge{Baseline: &analysis.Baseline{Terms: terms}, inCleanRuns: map[[2]string]bool{}}
	j.blocked = slices.ContainsFunc(clean.All(), func(r *record.Record) bool { return r.BlockedByRBAC })
	if j.blocked {
		return j
	}
	j.Baseline = analysis.Learn(terms, clean)
	for _, r := range clean.All() {
		for _, v := range j.violations(r, all()) {
			j.inCleanRuns[[2]string{v.Rule.Name, v.Symptom}] = true
		}
	}
	return j
}

// BlockedByRBAC reports whether a missing permission kept a clean run from making progress. No fault can be tried then.
func (j *Judge) BlockedByRBAC() bool { return j.blocked }

// Run is what one run of a trial has shown. One that ended in an error shows nothing.
type Run struct {
	// Trial is the trial's name, and Clean says that it has no fault.
	Trial string
	Clean bool `json:",omitempty"`
	// Replay is zero for a trial's first run, and numbers its later runs.
	Replay int

	// The remaining fields are not saved, because they are worked out from the record. Fired says that every fault has fired.
	Judged, Fired bool        `json:"-"`
	Violations    []Violation `json:"-"`
	// Starved says that the run cannot be judged, because the machine did not let the subject run.
	Starved bool `json:"-"`
	// Waived are the violations that the level leaves out.
	Waived []Violation `json:"-"`
	// Notes are remarks that decide nothing.
	Notes []string `json:"-"`
}

// Judge applies every rule to a record.
func (j *Judge) Judge(r *record.Record, replay int) Run {
	starved := Run{Trial: r.Name, Clean: r.Clean(), Replay: replay, Starved: true}
	if j.Starved(r) {
		return starved
	}
	run := Run{Trial: r.Name, Clean: r.Clean(), Replay: replay, Judged: true}
	run.Fired = !r.Clean() && !slices.ContainsFunc(r.Faults, func(f record.Fault) bool { return f.Fired == 0 })
	for _, view := range r.PerFault() {
		run.Notes = slices.Concat(run.Notes, exitNotes(view), timerNotes(view, j), specNotes(view, j), copyNotes(view))
	}
	rules := all()
	if j.blocked || r.BlockedByRBAC { // any other violation would be a result of the missing permission
		rules = []Rule{permissions}
	} else if !r.Clean() && r.Faults[0].Upgrades {
		rules = upgradeRules()
	}
	for _, v := range j.violations(r, rules) {
		switch {
		case v.Disputed != "" && !j.Strict:
			run.Waived = append(run.Waived, v)
		case !r.Clean() && analysis.LostHalfOf(r, v.Window):
			return starved
		case !slices.ContainsFunc(run.Violations, func(other Violation) bool { return other.ID() == v.ID() && other.Detail == v.Detail }):
			run.Violations = append(run.Violations, v)
		}
	}
	return run
}

// Standalone returns the violations that need no clean run to be seen.
func Standalone(b *analysis.Baseline, r *record.Record) []Violation {
	return (&Judge{Baseline: b}).violations(r, standalone())
}

func (j *Judge) violations(r *record.Record, rules []Rule) (found []Violation) {
	for i, view := range r.PerFault() {
		for _, rule := range rules {
			for _, v := range rule.check(view, j) {
				v.Rule, v.Circumstance, v.FaultView = rule, analysis.Circumstance(view), i
				found = append(found, v)
			}
		}
	}
	return found
}

// noFault is the place of a violation that needs no fault.
const noFault = "clean"

// placeOf returns the place of the fault that caused a symptom at a moment. It returns noFault for a symptom that the clean runs
// also show.
func (j *Judge) placeOf(r *record.Record, rule, symptom string, at record.Time) string {
	last, fired := r.LastFired(at)
	switch {
	case j.inCleanRuns[[2]string{rule, symptom}]:
	case fired:
		return last.Place
	case r.DisturbedBy(at):
		return cmp.Or(r.Fault.Place, noFault)
	}
	return noFault
}
