package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/record"
)

var recovers = Rule{
	Name: "recovers", Sentence: "after a fault the clean run's end state is reached, and deletion leaves nothing",
	check: func(r *record.Record, b *Baseline) (all []Violation) {
		if last, givenUp := keepsExiting(r); givenUp && !fatal(last) {
			return []Violation{{
				Cause: r.Trial.Place, Symptom: "keeps exiting", Want: "the subject runs again after the fault",
				Got: fmt.Sprintf("started %d times, %s %s", maxStarts, cmp.Or(last.Program, "it"), last.Exit.Obituary), Lapse: Lapse{Kind: Stuck, Phase: r.Steps[len(r.Steps)-1].Phase},
			}}
		}
		if b.hangs(r) {
			all = append(all, Violation{
				Cause: "hanging-deletion", Want: fmt.Sprintf("gone within %s, with no fault at work", b.Recover), Got: Standing(r, record.Delete, r.End) + refusals(r),
				Lapse: Lapse{Kind: Stuck, Phase: record.Delete},
			})
		}
		for _, s := range r.Steps {
			earlier := len(all)
			switch waited := s.Ended - s.Began; {
			case s.Obstacle != "" && waited >= b.Recover && r.FiredBy(s.Ended):
				all = append(all, Violation{
					Cause: r.Trial.Place, Symptom: "shut " + state.Gist(s.Obstacle), Lapse: Lapse{Kind: Stuck, Phase: s.Phase},
					Want: fmt.Sprintf("its webhooks let the objects through within %s of the fault's end", b.Recover), Got: s.Obstacle,
				})
			case b.overdue(r, s):
				all = append(all, b.stuck(r, s))
			case s.Action == record.Resume && waited >= b.Recover && len(b.Unresumed(r)) > 0:
				lost := strings.Join(b.Unresumed(r), ", ")
				all = append(all, Violation{
					Cause: r.Trial.Place, Symptom: "deaf " + lost, Want: fmt.Sprintf("it watches again within %s", b.Recover), Got: "it no longer watches " + lost,
					Lapse: Lapse{Kind: Deaf, Phase: s.Phase, Names: b.Unresumed(r)},
				})
			case s.Action == record.Converge && waited >= b.Linger:
				all = append(all, b.WrongEnd(r, s.Phase, s.Ended)...)
			}
			for i := earlier; i < len(all); i++ {
				all[i].Given = chance(s.Began, s.Ended)
			}
		}
		return all
	},
}

// overdue reports whether a step has waited in vain, for the whole time after a fault, for the end of its phase.
func (b *Baseline) overdue(r *record.Record, s record.Step) bool {
	return s.Action == record.Reach && s.Ended-s.Began >= b.Recover && r.FiredBy(s.Ended) && !r.Reached(s.Phase, s.Ended) && !b.LeftBehind(r, s.Ended)
}

// hangs reports whether a deletion has had its time, with no fault at work, and has not ended.
func (b *Baseline) hangs(r *record.Record) bool {
	submit, deleted := r.Step(record.Delete, record.Submit)
	_, ended := r.Span(record.Delete)
	return deleted && submit.Obstacle == "" && r.Fired == 0 && ended-submit.Ended >= b.Recover && !r.Reached(record.Delete, ended)
}

// refusals words the last call of a deletion that was refused, if one was.
func refusals(r *record.Record) string {
	began, _ := r.Span(record.Delete)
	for _, request := range slices.Backward(r.Requests) {
		if request.At > began && request.Status >= http.StatusBadRequest && request.Status != http.StatusNotFound {
			return fmt.Sprintf("; the last call that was refused is %s %s, with %d", request.Call, request.Target, request.Status)
		}
	}
	return ""
}

func (b *Baseline) stuck(r *record.Record, s record.Step) Violation {
	v := Violation{
		Cause: r.Trial.Place, Symptom: posture(r, s.Phase, s.Ended), Lapse: Lapse{Kind: Stuck, Phase: s.Phase},
		Want: fmt.Sprintf("%s within %s of the fault's end", s.Phase.Goal(), b.Recover), Got: Standing(r, s.Phase, s.Ended),
	}
	final := r.Trial.Call.Outside() && (r.Trial.Fault == record.Refused || r.Trial.Fault == record.Conflict) && s.Phase == r.Trial.Phase
	if final && len(b.failures(laggard(r, s.Phase, s.Ended), echoOf(r))) > 0 && b.silence(r, s.Ended).longest < b.Tell {
		v.Symptom, v.Disputed = "final "+v.Symptom, "it takes the cloud's refusal as final, and goes on saying so"
	} else if r.Trial.Fault == record.Missing && !b.dependsOn(r) {
		v.Symptom, v.Disputed = "set-up "+v.Symptom, "it does not take up an object that arrives late, and that none of the workload's objects names"
	} else if r.Trial.Fault == record.TokenExpired && !r.Trial.Call.Outside() {
		v.Symptom, v.Disputed = "token", "it does not read its API token again"
	} else if b.outgrown(r) {
		v.Symptom, v.Disputed = "backing off "+v.Symptom, "its back-off has grown past the time for recovering"
	}
	return v
}

// Unresumed returns the resources whose watch the fault has cut, and that the subject has neither watched again nor taken to polling.
// A watch that it opened for an object may have served its purpose.
func (b *Baseline) Unresumed(r *record.Record) (resources []string) {
	type informer struct{ program, resource string }
	owed := map[informer]int{} // two lists make up for a watch
	for _, request := range r.Requests {
		switch key := (informer{request.Program, request.Resource}); {
		case request.Cut && b.Own.Has(request):
			owed[key] = 2
		case request.At > r.Fired && request.Succeeded() && request.Follows():
			if owed[key]--; request.Verb == "watch" {
				delete(owed, key)
			}
		}
	}
	for key, n := range owed {
		if n > 0 {
			resources = append(resources, key.resource)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(resources)))
}
