package rule

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// The highest rates that do not count as churn. client-go's own filter lets a burst of 25 Events through. The timeout factor does
// not scale rates.
const (
	churnWindow = 10 * time.Second
	maxEvents   = 25
	maxWrites   = 5
)

var churn = Rule{
	Name: "churn", Sentence: "there is no flood of Events, and an object that is done is left alone", Standalone: true,
	check: func(r *record.Record, j *Judge) (found []Violation) {
		flag := func(what, symptom string, times []record.Time, most int, want, got string, request *record.Request) {
			if n, at := busiestWindow(times); n > most {
				found = append(found, Violation{
					Cause: what + "." + j.placeOf(r, "churn", symptom, at), Symptom: symptom,
					Want: fmt.Sprintf("in %s, at most %d %s", churnWindow, most, want), Got: fmt.Sprint(n, " ", got),
					Headline: fmt.Sprintf("Within %s there are %d %s", churnWindow, n, want), Request: request,
				})
			}
		}
		events, last := map[record.Ref][]record.Time{}, map[record.Ref]int{}
		for i, e := range r.Events {
			events[e.About], last[e.About] = append(events[e.About], e.At), i
		}
		for i, e := range r.Events {
			if last[e.About] == i {
				flag("events", "events "+e.About.Kind+" "+e.Reason, events[e.About], maxEvents, "new Events about an object",
					fmt.Sprintf("new Events about %s, the last with the reason %s", e.About, e.Reason), nil)
			}
		}
		var atRest []*writes
		for _, phase := range r.PhasesBeforeDeletion() {
			atRest = append(atRest, j.writesAtRest(r, phase)...)
		}
		for _, w := range atRest {
			what := "writes"
			if w.Resource == w.Base()+"/status" {
				what = "status"
			}
			flag(what, w.String(), w.times, maxWrites, "writes to an object that is done", fmt.Sprintf("times %s %s, while %s was done", w.Call, w.Target, w.owner), &w.first)
		}
		return slices.Concat(found, timerViolations(r, j), needlessReplacements(r, j), changedByRestart(r, j))
	},
}

// busiestWindow returns the largest number of times that fall within one churnWindow, and the last of those times.
func busiestWindow(times []record.Time) (most int, at record.Time) {
	first := 0
	for i, t := range times {
		for t-times[first] > churnWindow {
			first++
		}
		if i-first+1 > most {
			most, at = i-first+1, t
		}
	}
	return most, at
}

// writes are the writes to one object. Request is the last of them.
type writes struct {
	record.Request
	first record.Request
	owner record.Ref
	times []record.Time
}

// writesAtRest returns the writes to applied objects that have been done for a quiet window, and the changes to their children. It
// ignores Leases, which are meant to be renewed, and writes during a fault, which may be reporting it.
func (j *Judge) writesAtRest(r *record.Record, phase record.Phase) (all []*writes) {
	grace := j.Quiet + analysis.LagIn(r)
	_, ended := r.Span(phase)
	hold, _ := r.Step(phase, record.Hold)
	submit, _ := r.Step(phase, record.Submit)
	undisturbedSince := max(hold.Ended, submit.Ended)
	if phase.IsUpdate() { // the objects are still done from before while the subject works on it
		undisturbedSince = max(undisturbedSince, cmp.Or(analysis.AfterDone(r, phase).From, ended))
	}
	if r.Fault.Lasting && r.Fault.Lifted <= ended {
		undisturbedSince = max(undisturbedSince, r.Fault.Lifted)
	}
	doneSince, owners, changes := map[types.UID]record.Time{}, map[[2]string]record.Ref{}, map[[2]string]int{}
	for _, child := range j.Children(r, ended) { // one with no owner is taken to be the last object's
		if len(r.Applied) > 0 {
			owners[[2]string{child.Resource, child.Target()}] = r.Applied[len(r.Applied)-1]
		}
	}
	byObject, next := map[[2]string]*writes{}, 0
	for _, request := range r.Requests {
		for ; next < len(r.Versions) && r.Versions[next].At <= request.At; next++ {
			v := r.Versions[next]
			key := [2]string{v.Resource, v.Target()}
			if i := slices.IndexFunc(r.Applied, func(applied record.Ref) bool { return applied.UID == v.UID || analysis.Owns(applied, v) }); i >= 0 {
				owners[key] = r.Applied[i]
			}
			changes[key]++
			if !v.Done {
				delete(doneSince, v.UID)
			} else if doneSince[v.UID] == 0 {
				doneSince[v.UID] = v.At
			}
		}
		key := [2]string{request.Base(), request.Target}
		owner := owners[key]
		since := max(doneSince[owner.UID], undisturbedSince)
		if !request.Writes() || request.Status >= http.StatusMultipleChoices || doneSince[owner.UID] == 0 || request.At < since+grace || request.At > ended {
			continue
		}
		if changed := changes[key] > 0; request.Names(owner) || changed && !request.OnLease() {
			if byObject[key] == nil {
				byObject[key] = &writes{first: request, owner: owner}
				all = append(all, byObject[key])
			}
			byObject[key].Request, byObject[key].times, changes[key] = request, append(byObject[key].times, request.At), 0
		}
	}
	return all
}
