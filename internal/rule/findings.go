package rule

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// Occurrence is a violation in one run. Its ID takes the violations of all other runs into account.
type Occurrence struct {
	Violation
	Run *Run
	ID  string
	// First marks the earliest occurrence of its ID, whose Source stands for all of them.
	First bool
}

// Finding is a group of violations that look like one bug.
type Finding struct {
	// ID is the first of the Deciding ids.
	ID string
	// Members are the ids of all its violations, and Occurrences are the violations themselves.
	Members     []string
	Occurrences []Occurrence
	// Deciding are the members that are not accepted. If all members are accepted, it lists them all.
	Deciding []string
	// Reason is why the finding is accepted. It is set only if all members are accepted.
	Reason string
	// Shown has one occurrence for each run that shows a deciding member, starting with those of ID. Ran counts all judged runs of their
	// trials.
	Shown []Occurrence
	Ran   int
}

// Confirmed reports whether the finding was seen again in a replay. The clean runs count as replays of each other.
func (f *Finding) Confirmed() bool {
	again := func(s Occurrence) bool {
		return s.Run != f.Shown[0].Run && (s.Run.Replay+f.Shown[0].Run.Replay > 0 || s.Run.Clean)
	}
	return slices.ContainsFunc(f.Shown, again)
}

// Stands reports whether it counts against the subject: a replay has confirmed it, or its record is proof enough.
func (f *Finding) Stands() bool {
	return f.Confirmed() || slices.ContainsFunc(f.Shown, func(s Occurrence) bool { return s.Proven })
}

// Compare orders findings for a reader: those that are not accepted first, and then the more harmful.
func (f *Finding) Compare(other *Finding) int {
	switch {
	case f.Reason == "" && other.Reason != "":
		return -1
	case f.Reason != "" && other.Reason == "":
		return 1
	}
	return cmp.Compare(f.Shown[0].Rule.Advice().Harm, other.Shown[0].Rule.Advice().Harm)
}

// Findings groups the violations of runs, which are in the order of the plan and then of the replays. accepts gives the
// reason for which an id is accepted, if it is.
func Findings(runs []*Run, accepts func(id string) string) (findings []*Finding) {
	for _, group := range Group(occurrences(runs), Occurrence.identity) {
		findings = append(findings, &Finding{Occurrences: group})
	}
	for _, f := range findings {
		f.decide(runs, func(id string) string { return cmp.Or(accepts(id), accepts(InformerCounterpart(id))) })
	}
	slices.SortFunc(findings, func(a, b *Finding) int { return cmp.Compare(a.ID, b.ID) })
	return findings
}

func (s Occurrence) identity() Identity {
	identity := Identity{IDs: []string{s.ID}, Symptom: s.SymptomDigest()}
	if s.First {
		identity.Stack = StackKey(s.Rule.Name, s.Fix, s.Source.Frames)
	}
	return identity
}

// occurrences gives each violation its id. A violation for one object gets the id of the whole call if that id occurs too. If one id
// has several details, the first detail keeps the id and the others get a suffix.
func occurrences(runs []*Run) (all []Occurrence) {
	details, seen := map[string][]string{}, map[string]bool{}
	for _, run := range runs {
		for _, v := range run.Violations {
			details[v.ID()] = append(details[v.ID()], v.Detail)
		}
	}
	for _, run := range runs {
		for _, v := range run.Violations {
			s := Occurrence{Violation: v, Run: run, ID: v.ID()}
			if whole, _, _ := strings.Cut(s.ID, "@"); details[whole] != nil {
				s.ID = whole
			}
			if v.Detail != slices.Min(details[v.ID()]) {
				s.ID += "@" + printable.Slug(v.Detail)
			}
			s.First, seen[s.ID] = !seen[s.ID], true
			all = append(all, s)
		}
	}
	return all
}

// decide bases the verdict on the members that are not accepted. An unconfirmed member then cannot borrow the confirmation of an
// accepted one, and an accepted member cannot hide a new one.
func (f *Finding) decide(runs []*Run, accepts func(id string) string) {
	members := map[string]bool{}
	for _, s := range f.Occurrences {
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
			i := slices.IndexFunc(f.Occurrences, func(s Occurrence) bool { return s.Run == run && s.ID == id })
			if i >= 0 && !slices.ContainsFunc(f.Shown, func(s Occurrence) bool { return s.Run == run }) {
				f.Shown = append(f.Shown, f.Occurrences[i])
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

func (f *Finding) trials() (trials []string) {
	for _, s := range f.Shown {
		if !slices.Contains(trials, s.Run.Trial) {
			trials = append(trials, s.Run.Trial)
		}
	}
	return trials
}

// maxReplays is how often each trial of a finding that is not confirmed is run again. A race that shows in half of all runs stays unconfirmed in one sweep of 32.
const maxReplays = 5

// Replays returns the runs that are due for unconfirmed findings. It skips a finding that is waiting for a pending replay. For each
// finding it chooses the trial with the fewest replays, and asks for one run at first and then for two at a time.
func Replays(findings []*Finding, runs []*Run, pending []Run) (replays []Run) {
	past, awaited := map[string]int{}, map[string]bool{}
	for _, run := range runs {
		past[run.Trial] = max(past[run.Trial], run.Replay)
	}
	for _, run := range pending {
		awaited[run.Trial] = awaited[run.Trial] || run.Replay > 0
	}
	for _, f := range findings {
		trials := f.trials()
		if f.Confirmed() || slices.ContainsFunc(trials, func(t string) bool { return awaited[t] }) {
			continue
		}
		// Each trial has shown it once, or it would be confirmed.
		since := func(s Occurrence) int { return past[s.Run.Trial] - s.Run.Replay }
		least := slices.MinFunc(f.Shown, func(a, b Occurrence) int { return since(a) - since(b) })
		for t, n := least.Run.Trial, min(since(least)+1, 2, maxReplays-since(least)); n > 0; n-- {
			past[t]++
			replays, awaited[t] = append(replays, Run{Trial: t, Clean: least.Run.Clean, Replay: past[t]}), true
		}
	}
	return replays
}

// ExcuseLate removes from runs each violation that a replay of the same trial, which waited longer, has shown to be only late.
func ExcuseLate(runs []*Run) {
	late := map[[2]string]bool{}
	for _, run := range runs {
		for _, v := range run.Waived {
			late[[2]string{run.Trial, v.ID()}] = late[[2]string{run.Trial, v.ID()}] || v.OnlyLate && run.Replay > 0
		}
	}
	for _, run := range runs {
		if run.Replay == 0 {
			run.Violations = slices.DeleteFunc(run.Violations, func(v Violation) bool { return v.MayBeOnlyLate && late[[2]string{run.Trial, v.ID()}] })
		}
	}
}
