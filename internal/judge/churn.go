package judge

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/record"
)

// The most that is no churn. client-go's own filter lets a burst of 25 Events through. These are rates, so the timeout
// factor leaves them alone.
const (
	churnWindow = 10 * time.Second
	maxEvents   = 25
	maxWrites   = 5
)

var churn = Rule{
	Name: "churn", Sentence: "there is no flood of Events, and an object that is done is left alone",
	check: func(r *record.Record, b *Baseline) (all []Violation) {
		flag := func(what, symptom string, times []record.Time, most int, want, got string) {
			if n, at := busiest(times); n > most {
				all = append(all, Violation{
					Cause: what + "." + b.blame(r, "churn", symptom, at), Symptom: symptom,
					Want: fmt.Sprintf("in %s, at most %d %s", churnWindow, most, want), Got: fmt.Sprint(n, " ", got),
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
					fmt.Sprintf("new Events about %s, the last with the reason %s", e.About, e.Reason))
			}
		}
		for _, w := range b.writesAtRest(r) {
			what := "writes"
			if w.Resource == w.Base()+"/status" {
				what = "status"
			}
			flag(what, w.String(), w.times, maxWrites, "writes to an object that is done", fmt.Sprintf("times %s %s, while %s was done", w.Call, w.Target, w.owner))
		}
		return all
	},
}

// busiest returns the most times that one window holds, and the last of them.
func busiest(times []record.Time) (most int, at record.Time) {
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

// writes are those to one object, of which the Request is the last.
type writes struct {
	record.Request
	owner record.Ref
	times []record.Time
}

// writesAtRest returns the writes to applied objects that have been done for a quiet window, and the changes to what they
// own. A Lease is there to be renewed, and while a fault lasts there is something to say.
func (b *Baseline) writesAtRest(r *record.Record) (all []*writes) {
	grace := b.Quiet + b.LagIn(r)
	_, ended := r.Span(record.Create)
	hold, _ := r.Step(record.Create, record.Hold)
	doneSince, owners, changes := map[types.UID]record.Time{}, map[[2]string]record.Ref{}, map[[2]string]int{}
	byObject, next := map[[2]string]*writes{}, 0
	for _, request := range r.Requests {
		for ; next < len(r.Versions) && r.Versions[next].At <= request.At; next++ {
			v := r.Versions[next]
			key := [2]string{v.Resource, v.Target()}
			if i := slices.IndexFunc(r.Applied, func(applied record.Ref) bool { return applied.UID == v.UID || owns(applied, v) }); i >= 0 {
				owners[key] = r.Applied[i]
			}
			if changes[key]++; !v.Done {
				delete(doneSince, v.UID)
			} else if doneSince[v.UID] == 0 {
				doneSince[v.UID] = v.At
			}
		}
		key := [2]string{request.Base(), request.Target}
		owner := owners[key]
		since := max(doneSince[owner.UID], hold.Ended)
		if !request.Writes() || request.Status >= http.StatusMultipleChoices || doneSince[owner.UID] == 0 || request.At < since+grace || request.At > ended {
			continue
		}
		if changed := changes[key] > 0; request.Names(owner) || changed && !request.OnLease() {
			if byObject[key] == nil {
				byObject[key] = &writes{owner: owner}
				all = append(all, byObject[key])
			}
			byObject[key].Request, byObject[key].times, changes[key] = request, append(byObject[key].times, request.At), 0
		}
	}
	return all
}

func owns(applied record.Ref, v record.Version) bool {
	return slices.ContainsFunc(v.Object().GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == applied.UID })
}
