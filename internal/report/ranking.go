package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/rule"
)

// This file ranks a sweep's findings for the page and for SARIF. It also works for a report that has no ranks or headlines.

// standing is the index of a finding's status in findingStatuses.
func (r Result) standing() int {
	return max(slices.IndexFunc(findingStatuses, func(s findingStatus) bool { return s.outcome == r.Outcome && s.old == r.Old }), 0)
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
	r.Got = printable.Cut(r.Got, 120)
	return cmp.Or(r.shortReason(), brief(r.ID))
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

// WorkloadFile is the file of a finding's workload, as the sweep was given it. It is empty if the report does not say.
func (r Result) WorkloadFile() string {
	if r.Accept != nil {
		return r.Accept.File
	} else if len(r.Rerun) > 2 && r.Rerun[1] == string(SweepCommand) {
		return r.Rerun[2]
	}
	return ""
}
