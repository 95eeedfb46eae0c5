package rule

import (
	"fmt"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// readyWithoutPods is the part of the rule drift that is about a child whose pods all fail. It holds only a subject to this that has
// shown, earlier in the same record, that it waits for those pods.
func readyWithoutPods(r *record.Record, j *Judge) []Violation {
	down, ok := r.StepForFault(record.PodsDown)
	if !ok || down.Phase != record.Running || down.Ended-down.Began < j.Recover ||
		!j.WaitedForPods(r) || !analysis.PodsAreDown(r, down.Ended) || !j.AllWell(r, down.Ended) {
		return nil
	}
	v := Violation{
		Cause: r.Fault.Place + ".pods", Symptom: "pods of " + r.Fault.Object.String(), Focus: analysis.Focus{Phase: record.Running, Decided: down.Ended},
		Want:     fmt.Sprintf("within %s of the failure of all pods of %s, for which it had waited, the status tells", j.GivenFor(down), r.Fault.Object),
		Got:      "none of those pods is Ready, and " + analysis.DescribeProgress(r, record.Running, down.Ended),
		Headline: fmt.Sprintf("%s, but no pod of %s is Ready", analysis.DescribeClaim(r, record.Running, down.Ended), r.Fault.Object.Title()),
		Window:   analysis.WindowOf(down.Began, down.Ended), MayBeOnlyLate: j.wasImpatient(down),
	}
	if analysis.HasReadyTwin(r, down.Ended) {
		v.Disputed = "it says that all is well while one of several children that run the same images is down"
	} else if j.FirstLastingReport(r, analysis.FaultSignature{}) <= down.Ended {
		v.Disputed = "it warns of pods that have failed, and its status still says that all is well"
	}
	return []Violation{v}
}
