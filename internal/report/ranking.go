package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/rule"
)

// This file ranks a sweep's findings for the page and for SARIF. It also works for a report that has no ranks or headlines.

// standing says whether a finding counts. The page has a section for each, in this order.
type standing int

const (
	standingNew standing = iota
	standingOld
	standingAccepted
	standingUnconfirmed
)

var standingWords = [...]struct{ word, title string }{
	standingNew:         {"new", "New findings"},
	standingOld:         {"old", "Findings that the base has too"},
	standingAccepted:    {"accepted", "Accepted findings"},
	standingUnconfirmed: {"unconfirmed", "Findings that no replay has confirmed"},
}

func (r Result) standing() standing {
	switch {
	case r.Outcome.Bad():
		return standingNew
	case r.Outcome == Skipped:
		return standingUnconfirmed
	case r.Old:
		return standingOld
	}
	return standingAccepted
}

var harmWords = map[rule.Harm]string{
	rule.Destroys: "destroys or leaks", rule.Misleads: "lies or crashes", rule.Sticks: "gets stuck", rule.Wastes: "wastes", rule.Hides: "is silent",
}

// ruleName is the rule that a finding has broken.
func (r Result) ruleName() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(r.ID, r.suite()+"/"), ".")
	return name
}

func (r Result) harm() rule.Harm { return cmp.Or(r.Harm, rule.Rule{Name: r.ruleName()}.Advice().Harm) }

// gist says in one line what a finding has seen. Got can have a whole status, so only its start stands in for a headline.
func (r Result) gist() string {
	return brief(strings.Join(strings.Fields(cmp.Or(r.Headline, printable.Cut(r.Got, 120), r.Sentence, r.ID)), " "))
}

// rankedFindings returns the indexes of the findings: the new ones first, and among those the most harmful.
func (r *Report) rankedFindings() (indexes []int) {
	for i, result := range r.Results {
		if result.finding() {
			indexes = append(indexes, i)
		}
	}
	slices.SortStableFunc(indexes, func(i, j int) int {
		a, b := r.Results[i], r.Results[j]
		a.Harm, b.Harm = a.harm(), b.harm()
		return cmp.Or(cmp.Compare(a.standing(), b.standing()), ByHarm(a, b))
	})
	return indexes
}

// findingFacts are the facts of a result, with those that lead to the subject's code.
func (r Result) findingFacts() []fact {
	var facts []fact
	add := func(label, text string) {
		if text != "" {
			facts = append(facts, fact{label, longText(text)})
		}
	}
	var frames []string
	for _, frame := range r.Source {
		frames = append(frames, strings.TrimSpace(frame.Position()+"  "+frame.Function))
	}
	add("source", cmp.Or(strings.Join(frames, "\n"), r.NoSource))
	add("log", r.LogLine)
	add("fix", r.Fix)
	return append(facts, r.facts()...)
}

// WorkloadFile is the file of a finding's workload, as the sweep was given it. It is empty if the report does not say.
func (r Result) WorkloadFile() string {
	if r.Accept != nil {
		return r.Accept.File
	} else if len(r.Rerun) > 2 && r.Rerun[1] == string(SweepCommand) {
		return r.Rerun[2]
	}
	return ""
}
