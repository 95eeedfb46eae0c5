// Package judge holds the sweep's rules. Each is a function of a trial's record and of what the clean runs have taught,
// with no client, clock or goroutine. Steps call the same helpers to end a wait early, and decide nothing.
package judge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// Rule is something that every controller should do.
type Rule struct {
	// Name begins the ids of its findings.
	Name     string
	Sentence string
	check    func(*record.Record, *Baseline) []Violation
}

func rules() []Rule {
	return []Rule{crashes, tells, noLie, recovers, backsOff, churn, noLeak, permissions, generation, drift, noHarm}
}

// Rules lists the rules' names.
func Rules() (names []string) {
	for _, rule := range rules() {
		names = append(names, rule.Name)
	}
	return names
}

// Violation is a rule broken in one run.
type Violation struct {
	Rule Rule
	// Cause follows the rule's name in the id: the call that went wrong, or what is wrong.
	Cause string
	// Symptom, if set, is the same for violations of a rule that have other ids and look like one bug.
	Symptom string
	// Detail tells apart violations that have one id and are not one bug.
	Detail    string
	Want, Got string
	// Disputed is set if careful maintainers may dispute it, and says what it is. At the level core it is only a note.
	Disputed string
	// Proven says that the record itself is the proof, as of a crash or a leak. It is then a finding even if no replay shows it.
	Proven bool
	Lapse  Lapse
	// Given is the time that the subject had, if the violation is that it did not do something in time.
	Given Chance
}

// Lapse is what a violation comes to, in the terms in which a scenario can ask for it. It is zero if the record alone shows the
// violation, with no clean run to compare.
type Lapse struct {
	Kind LapseKind
	// Phase is that in which it shows.
	Phase record.Phase
	// Differences are those of a Lie or a WrongState.
	Differences []state.Difference
	// Names are the resources of a subject that is Deaf, or the field of a StaleFailure.
	Names []string
	// Withdrawn says that what is Untold was told for a while.
	Withdrawn bool
}

// LapseKind is a kind of Lapse.
type LapseKind int

// The kinds. Stuck also stands for objects that cannot be submitted, and for a subject that keeps exiting.
const (
	Untold LapseKind = iota + 1
	Lie
	Stuck
	Deaf
	WrongState
	StaleFailure
	Unmended
)

// ID is the id of the violation's finding, without the workload's name.
func (v Violation) ID() string { return v.Rule.Name + "." + v.Cause }

// Run is what one run of a trial has shown. One that ended in an error shows nothing.
type Run struct {
	Trial record.Trial
	// Replay is zero in the plan, and counts the later runs of the trial.
	Replay int
	// The rest is never saved, but worked out from the record.
	Judged, Fired bool        `json:"-"`
	Violations    []Violation `json:"-"`
	// Starved says that it shows nothing, because the machine did not let the subject run.
	Starved bool `json:"-"`
	// Waived are the violations that the level leaves out.
	Waived []Violation `json:"-"`
	// Circumstance says what the fault did, and Notes are remarks that decide nothing.
	Circumstance string   `json:"-"`
	Notes        []string `json:"-"`
}

// Judge applies every rule to a record.
func (b *Baseline) Judge(r *record.Record, replay int) Run {
	starved := Run{Trial: r.Trial, Replay: replay, Starved: true}
	if b.Starved(r) {
		return starved
	}
	run := Run{Trial: r.Trial, Replay: replay, Judged: true, Circumstance: circumstance(r), Notes: exitNotes(r)}
	run.Fired = r.Fired > 0 && (r.Trial.Fault != record.Stale || len(r.Hits()) > 0)
	applicable := rules()
	if r.Barred { // all else follows from that
		applicable = []Rule{permissions}
	}
	for _, rule := range applicable {
		for _, v := range rule.check(r, b) {
			if v.Rule = rule; v.Disputed != "" && !b.Strict {
				run.Waived = append(run.Waived, v)
			} else if !r.Trial.Clean() && Deprived(r, v.Given) {
				return starved
			} else if !slices.ContainsFunc(run.Violations, func(other Violation) bool { return other.ID() == v.ID() && other.Detail == v.Detail }) {
				run.Violations = append(run.Violations, v)
			}
		}
	}
	return run
}

// circumstance says which object and call the fault hit, how often, and with what reply.
func circumstance(r *record.Record) string {
	if r.Trial.Clean() {
		return "with no fault"
	}
	when := map[record.Phase]string{record.Running: "once the objects are done", record.Remake: "while the objects are deleted and made again"}[r.Trial.Phase]
	text, hits := cmp.Or(when, "during "+string(r.Trial.Phase))+", "+r.Trial.Sentence(), r.Hits()
	if len(hits) == 0 {
		return text
	}
	text += ": " + printable.Count(len(hits), "call")
	if len(hits) > 1 {
		text += " in " + brief(hits[len(hits)-1].At-hits[0].At) + ", the first"
	}
	if hits[0].Target != "" && r.Trial.Target == "" {
		text += " for " + printable.Cut(hits[0].Target, 200)
	}
	if hits[0].Reply != "" {
		text += " with the reply " + printable.Cut(strings.Join(strings.Fields(hits[0].Reply), " "), 300)
	}
	return strings.TrimSuffix(text, ", the first")
}

func brief(d time.Duration) string { return d.Round(100 * time.Millisecond).String() }
