package rule

import (
	"fmt"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// upgradeRules take the place of all others in a trial that an earlier build begins. The subject does not answer for what that has done.
func upgradeRules() []Rule {
	with := func(rule Rule, check func(*record.Record, *Judge) []Violation) Rule {
		rule.check = func(r *record.Record, j *Judge) []Violation {
			if r.Fault.Fired == 0 {
				return nil
			}
			return check(r, j)
		}
		return rule
	}
	sinceUpgrade := func(rule Rule) Rule {
		return with(rule, func(r *record.Record, j *Judge) []Violation {
			since := *r
			since.Processes = slices.DeleteFunc(slices.Clone(r.Processes), func(p record.Process) bool { return p.Began < r.Fault.Fired })
			since.Requests = slices.DeleteFunc(slices.Clone(r.Requests), func(request record.Request) bool { return request.At < r.Fault.Fired })
			return rule.check(&since, j)
		})
	}
	return []Rule{sinceUpgrade(crashes), sinceUpgrade(permissions), sinceUpgrade(backsOff), with(recovers, notTakenOver), with(noHarm, replacedInUpgrade)}
}

// notTakenOver finds a subject that does not bring the base's objects to the state in which it would have made them.
func notTakenOver(r *record.Record, j *Judge) (found []Violation) {
	last := r.Steps[len(r.Steps)-1]
	v := Violation{Cause: r.Fault.Place, Focus: analysis.Focus{Phase: record.Running}, Window: analysis.WindowOf(last.Began, last.Ended)}
	switch exiting, givenUp := analysis.KeepsExiting(r); {
	case slices.ContainsFunc(r.Processes, analysis.Crashed):
		return nil
	case givenUp:
		v.Headline, v.Want, v.Got = "After the upgrade, the subject keeps exiting", "the subject runs", "it "+exiting.Exit.Summary
		return []Violation{v}
	case last.Action != record.Converge:
		v.Headline = fmt.Sprintf("After the upgrade, the subject does not take %s over", analysis.ObjectBehind(r, record.Running, r.End).Title())
		v.Want, v.Got = "it reads the objects, and they are done within "+j.GivenFor(last).String(), analysis.DescribeProgress(r, record.Running, r.End)
		return []Violation{v}
	}
	for _, group := range j.EndStateAt(r, record.Running, last.Ended).Differences {
		v.Cause, v.Focus.Differences = "upgraded."+printable.Slug(group[0].Kind+" "+group[0].Path), group
		v.Headline, v.Want, v.Got = "After the upgrade, "+group[0].String(), "the state that the subject itself makes", analysis.ListDifferences(group)
		found = append(found, v)
	}
	return found
}

// replacedInUpgrade finds an object of the base that the subject deletes, and then makes again. It may remove one that it has no use for.
func replacedInUpgrade(r *record.Record, j *Judge) (found []Violation) {
	before, after := r.Latest(r.Fault.Fired), r.Latest(r.End)
	for _, uid := range slices.Sorted(maps.Keys(before)) {
		old := after[uid]
		if before[uid].IsDeleting() || !old.IsDeleting() || j.Discards[old.Kind] {
			continue
		}
		madeAgain := slices.ContainsFunc(r.Versions, func(v record.Version) bool {
			_, existed := before[v.UID]
			return !existed && v.Kind == old.Kind && v.Target() == old.Target()
		})
		if request, deleted := analysis.DeletingRequest(r, old, r.Fault.Fired); deleted && madeAgain {
			found = append(found, Violation{
				Cause: r.Fault.Place, Detail: old.Kind, Proven: true, Request: &request, Focus: analysis.Focus{Phase: record.Running},
				Headline: fmt.Sprintf("After the upgrade, the subject deletes %s and makes it again", old.Title()),
				Want:     "what the base has made is changed in place", Got: fmt.Sprintf("%s deleted %s", request.Call, old.Ref),
			})
		}
	}
	return found
}
