package rule

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

// showing is a run of a trial that breaks the rule tells. A violation is CAUSE, or CAUSE SYMPTOM DETAIL.
func showing(replay int, name string, violations ...string) *Run {
	run := &Run{Trial: name, Replay: replay, Judged: true}
	for _, text := range violations {
		parts := append(strings.Split(text, " "), "", "")
		run.Violations = append(run.Violations, Violation{Rule: tells, Cause: parts[0], Symptom: parts[1], Detail: parts[2]})
	}
	return run
}

// summary has a line for each finding.
func summary(runs []*Run, accepted ...string) (lines []string) {
	for _, f := range Findings(runs, func(id string) string { return map[bool]string{true: "accepted"}[slices.Contains(accepted, id)] }) {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %v %d/%d %v %s", f.ID, f.Members, len(f.Shown), f.Ran, f.Confirmed(), f.Reason)))
	}
	return lines
}

func TestARaceIsReplayedUntilItIsSeenAgain(t *testing.T) {
	g := NewWithT(t)
	runs := []*Run{showing(0, "a", "fluke", "race"), showing(0, "b", "race"), showing(0, "c", "sure"), showing(0, "d")}
	next := func(pending ...Run) (names []string) {
		for _, run := range Replays(Findings(runs, func(string) string { return "" }), runs, pending) {
			names = append(names, fmt.Sprint(run.Trial, run.Replay))
		}
		return names
	}
	g.Expect(next()).To(Equal([]string{"a1", "c1"}))
	g.Expect(next(*showing(1, "a"))).To(Equal([]string{"c1"}))
	runs = append(runs, showing(1, "a"), showing(1, "c", "sure", "late"))
	g.Expect(next()).To(Equal([]string{"a2", "a3", "c2"}))
	runs = append(runs, showing(2, "a"), showing(3, "a", "race"))
	g.Expect(summary(runs)).To(Equal([]string{
		"tells.fluke [tells.fluke] 1/4 false", "tells.late [tells.late] 1/2 false", "tells.race [tells.race] 3/5 true", "tells.sure [tells.sure] 2/2 true",
	}))
	g.Expect(next()).To(Equal([]string{"a4", "a5", "c2"}))
	runs = append(runs, showing(4, "a"), showing(5, "a"), showing(2, "c", "late"))
	g.Expect(next()).To(BeEmpty())
	runs = append(runs, showing(0, "e", "fluke"))
	g.Expect(next()).To(Equal([]string{"e1"}), "a later trial gets its own chance")
}

func TestOneCauseIsOneFindingAndAnEntryAcceptsItsOwnOnly(t *testing.T) {
	for name, c := range map[string]struct {
		runs     []*Run
		accepted []string
		want     []string
	}{
		"an informer's two calls": {
			[]*Run{showing(0, "a", "create.list-pods"), showing(0, "b", "create.watch-pods")}, []string{"tells.create.watch-pods"},
			[]string{"tells.create.list-pods [tells.create.list-pods tells.create.watch-pods] 2/2 false accepted"},
		},
		"one silent path, and another": {
			[]*Run{showing(0, "a", "a quiet"), showing(0, "b", "b quiet"), showing(0, "c", "c other"), showing(1, "a", "a quiet")}, nil,
			[]string{"tells.a [tells.a tells.b] 3/3 true", "tells.c [tells.c] 1/1 false"},
		},
		"a new member of an accepted group needs its own replay": {
			[]*Run{showing(0, "a", "a quiet"), showing(0, "b", "b quiet"), showing(1, "a", "a quiet")}, []string{"tells.a"},
			[]string{"tells.b [tells.a tells.b] 1/1 false"},
		},
		"one object, where the whole call shows it too": {
			[]*Run{showing(0, "a", "a"), showing(0, "a@x", "a@x"), showing(0, "b@x", "b@x")}, []string{"tells.a", "tells.b"},
			[]string{"tells.a [tells.a] 2/2 false accepted", "tells.b@x [tells.b@x] 1/1 false"},
		},
		"a second secret in one place": {
			[]*Run{showing(0, "a", "status  login/password"), showing(0, "b", "status  login/token")}, []string{"tells.status"},
			[]string{"tells.status [tells.status] 1/1 false accepted", "tells.status@login-token [tells.status@login-token] 1/1 false"},
		},
	} {
		NewWithT(t).Expect(summary(c.runs, c.accepted...)).To(Equal(c.want), name)
	}
}

func TestAFindingSaysWhatWasSeen(t *testing.T) {
	run := learn(terms, clean, nil).Judge(refused.with(wholeHold, widget(2, "phase: Pending")).record(), 0)
	NewWithT(t).Expect(run.Violations[0].Circumstance + "; " + run.Violations[0].Got).To(Equal("during create, create configmaps is refused (403): " +
		"1 call for ns/c with the reply configmaps is forbidden: the user cannot create this resource; " +
		`for 15.1s no Warning, and Widget w has phase=Pending`))
}

func TestTheSameWholeStackJoinsTheViolationsOfOneRuleWithOneFix(t *testing.T) {
	from := func(run *Run, rule Rule, lines ...int) *Run {
		run.Violations[0].Rule = rule
		for _, line := range lines {
			run.Violations[0].Source.Frames = append(run.Violations[0].Source.Frames, record.Frame{File: "r.go", Line: line})
		}
		return run
	}
	withOwnFix := from(showing(0, "g", "g"), tells, 5, 20)
	withOwnFix.Violations[0].Fix = "Keep the error's own text."
	NewWithT(t).Expect(summary([]*Run{
		from(showing(0, "a", "a"), tells, 5, 20), from(showing(0, "b", "b"), tells, 5, 20), from(showing(0, "c", "c"), tells, 5, 30),
		from(showing(0, "d", "d"), noLie, 5, 20), showing(0, "e", "e"), showing(0, "f", "f"), withOwnFix,
	})).To(Equal([]string{
		"no-lie.d [no-lie.d] 1/1 false", "tells.a [tells.a tells.b] 2/2 false", "tells.c [tells.c] 1/1 false",
		"tells.e [tells.e] 1/1 false", "tells.f [tells.f] 1/1 false", "tells.g [tells.g] 1/1 false",
	}))
}
