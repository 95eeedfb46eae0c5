package rule

import (
	"fmt"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// changedByRestart is the part of the rule churn that is about a restart of the subject while all is done.
func changedByRestart(r *record.Record, j *Judge) (found []Violation) {
	if !r.Fault.Restarts || r.Fault.Fired == 0 {
		return nil
	}
	flag := func(child record.Version, what string, harmful bool) {
		v := Violation{
			Cause: "restart." + printable.Slug(child.Kind), Want: "a restart changes nothing while the objects are done",
			Headline: fmt.Sprintf("After a restart of the subject, %s %s", child.Title(), what), Request: analysis.WriteOf(r, child),
			Got: fmt.Sprintf("after the restart, %s %s", child.Ref, what), Focus: analysis.Focus{Phase: record.Running},
		}
		if !harmful {
			v.Disputed = "a restart has it change or make a child, though no Secret is changed and no pod is replaced"
		}
		found = append(found, v)
	}
	for _, w := range j.RewritesAfterRestart(r) {
		flag(w.Child, "has another "+w.Path, w.Child.Resource == "secrets" || w.Path == "spec.template")
	}
	turnover, before := j.TurnoverIn(r, record.Running), r.Latest(r.Fault.Fired)
	for _, kind := range slices.Sorted(maps.Keys(turnover)) {
		for _, v := range turnover[kind].Deleted {
			_, existed := before[v.UID]
			flag(v, "was deleted", existed && analysis.MayBeLeft(r, v, r.Fault.Fired) == "" && !analysis.MayBeOneOff(v))
		}
		for _, v := range turnover[kind].Made {
			flag(v, "was made", false)
		}
	}
	return found
}
