package rule

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

var recovers = Rule{
	Name: "recovers", Sentence: "after a fault the clean run's end state is reached, and deletion leaves nothing",
	check: func(r *record.Record, j *Judge) (found []Violation) {
		if last, givenUp := analysis.KeepsExiting(r); givenUp && !analysis.Crashed(last) {
			return []Violation{{
				Cause: r.Fault.Place, Symptom: "keeps exiting", Want: "the subject runs again after the fault",
				Headline: "The subject keeps exiting" + occasion(r, r.End),
				Got:      fmt.Sprintf("started %d times, %s %s", analysis.MaxStarts, cmp.Or(last.Program, "it"), last.Exit.Summary), Focus: analysis.Focus{Phase: r.Steps[len(r.Steps)-1].Phase},
			}}
		}
		if j.DeletionHangs(r) {
			wait, _ := r.Step(record.Delete, record.Reach)
			found = append(found, Violation{
				Cause: "hanging-deletion", Want: fmt.Sprintf("gone within %s, with no fault at work", j.GivenFor(wait)), Got: analysis.DescribeProgress(r, record.Delete, r.End) + describeLastRefusal(r),
				Headline: titleOfObjectBehind(r, record.Delete, r.End) + " is never deleted, even with no fault", Request: lastRefusal(r),
				Focus: analysis.Focus{Phase: record.Delete},
			})
		}
		found = slices.Concat(found, notReleased(r, j), obstructedDeletions(r, j))
		for _, s := range r.Steps {
			earlier := len(found)
			switch waited := s.Ended - s.Began; {
			case s.Obstacle != "" && waited >= j.Recover && r.DisturbedBy(s.Ended):
				found = append(found, Violation{
					Cause: r.Fault.Place, Symptom: "webhooks refuse " + state.MaskNumbers(s.Obstacle), Focus: analysis.Focus{Phase: s.Phase},
					Headline: "The subject's webhooks go on refusing the objects after " + r.Fault.Sentence,
					Want:     fmt.Sprintf("its webhooks let the objects through within %s of the fault's end", j.GivenFor(s)), Got: s.Obstacle,
				})
			case j.Overdue(r, s):
				found = append(found, j.stuck(r, s))
			case s.Action == record.Reach && r.DisturbedBy(s.Ended) && r.Reached(s.Phase, s.Ended) && j.tookLong(r, s):
				found = append(found, j.slow(r, s, s.Phase.Goal()))
			case s.Action == record.Resume && waited >= j.Recover && len(j.Unresumed(r)) > 0:
				lost := strings.Join(j.Unresumed(r), ", ")
				found = append(found, Violation{
					Cause: r.Fault.Place, Symptom: "not watching " + lost, Want: fmt.Sprintf("it watches again within %s", j.GivenFor(s)), Got: "it no longer watches " + lost,
					Headline: "The subject no longer watches " + lost + " after " + r.Fault.Sentence,
					Focus:    analysis.Focus{Phase: s.Phase},
				})
			case s.Action == record.Resume && j.tookLong(r, s):
				found = append(found, j.slow(r, s, "it watches again"))
			case s.Action == record.Submit && j.tookLong(r, s):
				found = append(found, j.slow(r, s, "its webhooks let the objects through"))
			case s.Action == record.Converge && waited >= j.Linger:
				found = append(found, wrongEndState(r, j, s)...)
			}
			for i := earlier; i < len(found); i++ {
				found[i].Window, found[i].MayBeOnlyLate = analysis.WindowOf(s.Began, s.Ended), s.Action != record.Converge && j.wasImpatient(s)
			}
		}
		return found
	},
}

// lastRefusal returns the last call that was refused during the deletion, if there is one.
func lastRefusal(r *record.Record) *record.Request {
	began, _ := r.Span(record.Delete)
	for _, request := range slices.Backward(r.Requests) {
		if request.At > began && request.Status >= http.StatusBadRequest && request.Status != http.StatusNotFound {
			return &request
		}
	}
	return nil
}

func describeLastRefusal(r *record.Record) string {
	if request := lastRefusal(r); request != nil {
		return fmt.Sprintf("; the last call that was refused is %s %s, with %d", request.Call, request.Target, request.Status)
	}
	return ""
}

func (j *Judge) stuck(r *record.Record, s record.Step) Violation {
	v := Violation{
		Cause: r.Fault.Place, Symptom: analysis.StatusFingerprint(r, s.Phase, s.Ended), Focus: analysis.Focus{Phase: s.Phase},
		Headline: fmt.Sprintf("%s is never %s after %s", titleOfObjectBehind(r, s.Phase, s.Ended), s.Phase.Goal(), cmp.Or(r.Fault.Sentence, "it is made again")),
		Want:     fmt.Sprintf("%s within %s of the fault's end", s.Phase.Goal(), j.GivenFor(s)), Got: analysis.DescribeProgress(r, s.Phase, s.Ended),
	}
	final := r.Fault.Call.Outside() && (r.Fault.Status == http.StatusForbidden || r.Fault.Status == http.StatusConflict) && s.Phase == r.Fault.Phase
	if final && len(j.FailuresIn(analysis.ObjectBehind(r, s.Phase, s.Ended), analysis.SignatureOf(r))) > 0 && j.Silence(r, s.Ended).Longest < j.Tell {
		v.Symptom, v.Disputed = "final "+v.Symptom, "it takes the cloud's refusal as final, and goes on saying so"
	} else if r.Fault.Withholds && !j.DependsOnMissing(r) {
		v.Symptom, v.Disputed = "set-up "+v.Symptom, "it does not take up an object that arrives late, and that none of the workload's objects names"
	} else if r.Fault.Disputed != "" {
		v.Symptom, v.Disputed = r.Fault.Kind, r.Fault.Disputed
	} else if r.Fault.Prolonged && analysis.SaysStopped(analysis.ObjectBehind(r, s.Phase, s.Ended)) {
		v.Symptom, v.Disputed = "stopped "+v.Symptom, "it stops trying during a long outage, and says that it has"
	}
	return v
}

// tookLong reports whether a step has waited for longer than a subject is commonly given. A back-off that a long fault has earned does not count.
func (j *Judge) tookLong(r *record.Record, s record.Step) bool {
	return j.RecoverSkipping > 0 && s.Ended-s.Began > max(j.Recover, j.EarnedBackOff(r))+j.Paces[s.Phase.Like()].Needs && r.FiredBy(s.Ended)
}

// slow is the violation of a subject that has recovered, but late. goal words what it was to achieve.
func (j *Judge) slow(r *record.Record, s record.Step, goal string) Violation {
	waited := s.Ended - s.Began
	return Violation{
		Cause: r.Fault.Place, Symptom: "slow", OnlyLate: true, Focus: analysis.Focus{Phase: s.Phase},
		Want: fmt.Sprintf("%s within %s of the fault's end", goal, j.Recover), Got: "only after " + waited.Round(time.Second).String(),
		Headline: fmt.Sprintf("The subject takes %s to recover after %s", waited.Round(time.Second), r.Fault.Sentence),
		Disputed: fmt.Sprintf("it recovers only after about %.0f min", waited.Minutes()),
	}
}

// wasImpatient reports whether a step has waited for less time than the most patient of the usual frameworks takes to retry.
func (j *Judge) wasImpatient(s record.Step) bool { return s.Ended-s.Began < j.RecoverRetrying }
