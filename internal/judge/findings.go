package judge

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// Showing is a violation, in the run that has it, under the id that it has among all runs.
type Showing struct {
	Violation
	Run *Run
	ID  string
}

// Finding is the violations that look like one bug.
type Finding struct {
	// ID is that of its first member that is not accepted or, if all are, of the first.
	ID string
	// Members are the ids of all, and Showings their violations.
	Members  []string
	Showings []Showing
	// Deciding are the members that are not accepted or, if all are, all.
	Deciding []string
	// Reason is why it is accepted, which it is if all its members are.
	Reason string
	// Shown are the runs that show the members that decide, with ID's first, and Ran counts the runs of their trials.
	Shown []Showing
	Ran   int
}

// Confirmed reports whether it has been seen again when its trial was run again. The clean runs repeat each other.
func (f *Finding) Confirmed() bool {
	again := func(s Showing) bool {
		return s.Run != f.Shown[0].Run && (s.Run.Replay+f.Shown[0].Run.Replay > 0 || s.Run.Trial.Clean())
	}
	return slices.ContainsFunc(f.Shown, again)
}

// Stands reports whether it counts against the subject: a replay has confirmed it, or its record is proof enough.
func (f *Finding) Stands() bool {
	return f.Confirmed() || slices.ContainsFunc(f.Shown, func(s Showing) bool { return s.Proven })
}

// Findings groups the violations of runs, which are in the order of the plan and then of the replays. accepts gives the
// reason for which an id is accepted, if it is.
func Findings(runs []*Run, accepts func(id string) string) (findings []*Finding) {
	for _, s := range showings(runs) {
		f := &Finding{}
		findings = slices.DeleteFunc(findings, func(other *Finding) bool {
			same := slices.ContainsFunc(other.Showings, s.sameBug)
			if same {
				f.Showings = append(f.Showings, other.Showings...)
			}
			return same
		})
		f.Showings, findings = append(f.Showings, s), append(findings, f)
	}
	for _, f := range findings {
		f.decide(runs, func(id string) string { return cmp.Or(accepts(id), accepts(twin(id))) })
	}
	slices.SortFunc(findings, func(a, b *Finding) int { return cmp.Compare(a.ID, b.ID) })
	return findings
}

func (s Showing) sameBug(other Showing) bool {
	return s.ID == other.ID || twin(s.ID) == other.ID || s.Symptom != "" && s.Symptom == other.Symptom && s.Rule.Name == other.Rule.Name
}

// twin returns the id for the other of an informer's two calls.
func twin(id string) string {
	return strings.NewReplacer(".list-", ".watch-", ".watch-", ".list-").Replace(id)
}

// showings gives each violation its id. One object's violation has the call's id if the call as a whole shows it too. Of
// several details under one id, the first keeps it.
func showings(runs []*Run) (all []Showing) {
	details := map[string][]string{}
	for _, run := range runs {
		for _, v := range run.Violations {
			details[v.ID()] = append(details[v.ID()], v.Detail)
		}
	}
	for _, run := range runs {
		for _, v := range run.Violations {
			s := Showing{Violation: v, Run: run, ID: v.ID()}
			if whole, _, _ := strings.Cut(s.ID, "@"); details[whole] != nil {
				s.ID = whole
			}
			if v.Detail != slices.Min(details[v.ID()]) {
				s.ID += "@" + printable.Slug(v.Detail)
			}
			all = append(all, s)
		}
	}
	return all
}

// decide leaves the verdict to the members that are not accepted, so that a fluke among them fails nothing, and an accepted
// one hides nothing.
func (f *Finding) decide(runs []*Run, accepts func(id string) string) {
	members := map[string]bool{}
	for _, s := range f.Showings {
		members[s.ID] = true
	}
	f.Members = slices.Sorted(maps.Keys(members))
	deciding := slices.DeleteFunc(slices.Clone(f.Members), func(id string) bool { return accepts(id) != "" })
	if len(deciding) == 0 {
		deciding, f.Reason = f.Members, accepts(f.Members[0])
	}
	f.ID, f.Deciding = deciding[0], deciding
	for _, id := range deciding {
		for _, run := range runs {
			i := slices.IndexFunc(f.Showings, func(s Showing) bool { return s.Run == run && s.ID == id })
			if i >= 0 && !slices.ContainsFunc(f.Shown, func(s Showing) bool { return s.Run == run }) {
				f.Shown = append(f.Shown, f.Showings[i])
			}
		}
	}
	trials := f.trials()
	for _, run := range runs {
		if run.Judged && slices.Contains(trials, run.Trial) {
			f.Ran++
		}
	}
}

func (f *Finding) trials() (trials []record.Trial) {
	for _, s := range f.Shown {
		if !slices.Contains(trials, s.Run.Trial) {
			trials = append(trials, s.Run.Trial)
		}
	}
	return trials
}

// maxReplays is how often each trial of a finding that is not confirmed is run again. A race that shows in half of all runs stays unconfirmed in one sweep of 32.
const maxReplays = 5

// Replays returns the runs that are due for the findings that are not confirmed, and are not waiting for one of the pending runs:
// one at first and then two at a time, of the least tried of their trials.
func Replays(findings []*Finding, runs []*Run, pending []Run) (replays []Run) {
	past, awaited := map[record.Trial]int{}, map[record.Trial]bool{}
	for _, run := range runs {
		past[run.Trial] = max(past[run.Trial], run.Replay)
	}
	for _, run := range pending {
		awaited[run.Trial] = awaited[run.Trial] || run.Replay > 0
	}
	for _, f := range findings {
		trials := f.trials()
		if f.Confirmed() || slices.ContainsFunc(trials, func(t record.Trial) bool { return awaited[t] }) {
			continue
		}
		// Each trial has shown it once, or it would be confirmed.
		since := func(s Showing) int { return past[s.Run.Trial] - s.Run.Replay }
		least := slices.MinFunc(f.Shown, func(a, b Showing) int { return since(a) - since(b) })
		for t, n := least.Run.Trial, min(since(least)+1, 2, maxReplays-since(least)); n > 0; n-- {
			past[t]++
			replays, awaited[t] = append(replays, Run{Trial: t, Replay: past[t]}), true
		}
	}
	return replays
}
