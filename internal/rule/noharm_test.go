package rule

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

var deletes = record.Call{Verb: "delete", Resource: "configmaps"}

func TestNoHarm(t *testing.T) {
	w, c := successor(theW), successor(configMap("c"))
	remade := func(metadata string) story {
		return clean.with(upset(record.Remake, "watch-widgets", delayedFault, record.Ref{}, 3), func(r *record.Record) { r.Remade = []record.Ref{w} },
			step(record.Remake, record.Submit, 5, 5.1), object(5.1, w, "", ""), request(5.2, creates, "ns/c", http.StatusCreated), object(5.2, c, metadata, ""),
			object(5.3, w, "", "status: {phase: Ready}"), step(record.Remake, record.Converge, 6, 12))
	}
	owned, again := remade("ownerReferences: [{uid: w2}]"), story{request(8, creates, "ns/c", http.StatusCreated), object(8, successor(c), "", "")}
	destroyed := story{request(7, deletes, "ns/c", http.StatusOK), gone(7.1, c.UID)}
	const harm = "no-harm.remake.watch-widgets"
	verdicts{
		"deleted by name":          {owned.with(destroyed...), "recovers.remade.configmap " + harm},
		"deleted, and made again":  {owned.with(destroyed...).with(again...), harm},
		"one that has no owner":    {remade("").with(destroyed...).with(again...), harm},
		"deleted with its kind":    {owned.with(request(7, record.Call{Verb: "deletecollection", Resource: "configmaps"}, "ns", http.StatusOK), gone(7.1, c.UID)).with(again...), harm},
		"left alone":               {owned, ""},
		"a precondition saves it":  {owned.with(request(7, deletes, "ns/c", http.StatusConflict)), ""},
		"made for the old one":     {remade("ownerReferences: [{uid: w}]").with(destroyed...).with(again...), ""},
		"one too many":             {remade("generateName: c").with(destroyed...).with(again...), ""},
		"somebody else deletes it": {owned.with(gone(7.1, c.UID)).with(again...), ""},
	}.check(t, clean)
	verdicts{"a kind that it always discards": {owned.with(destroyed...).with(again...), ""}}.check(t, clean.with(child(1.1, "scratch", ""), gone(1.15, "scratch")))
}

func TestTheStaleViewIsThatOnWhichTheSubjectBeganToDestroy(t *testing.T) {
	going := func(at float64, version string) beat {
		return object(at, theW, `deletionTimestamp: "2026-01-01T00:00:00Z", resourceVersion: "`+version+`"`, "")
	}
	r := created.with(deletion...).with(going(3.01, "5"), going(3.02, "6"), request(3.1, deletes, "ns/c", http.StatusOK), going(3.15, "8"), gone(3.2, "w")).record()
	NewWithT(t).Expect(analysis.VersionAtDeletion(r, "widgets")).To(Equal("6"))
}

func TestMoreIsDeletedThanWithNoFault(t *testing.T) {
	c := configMap("c")
	replaced := func(at float64) story {
		return story{request(at, deletes, "ns/c", http.StatusOK), gone(at+0.01, "c"), request(at+0.02, creates, "ns/c", http.StatusCreated), object(at+0.02, successor(c), "", "data: {size: two}")}
	}
	update := func(more ...beat) story {
		return updating("").with(more...).with(step(record.Update, record.Settle, 3.1, 5))
	}
	reads := record.Call{Verb: "get", Resource: "configmaps"}
	inUse := update(fault(record.Update, reads, failingFault, 3.2)).with(replaced(3.3)...)
	justMade := story{fault(record.Create, reads, failingFault, 1.1)}.with(created...).with(replaced(1.12)...).with(object(1.15, successor(c), "", "data: {size: one}"))
	verdicts{"a child in use": {inUse, "no-harm.update.get-configmaps"}, "one that it has just made": {justMade, ""}}.check(t, update(followed(3.2)))
	verdicts{"one that it has just made": {justMade, "no-harm.create.get-configmaps"}}.checkStrict(t, update(followed(3.2)))
	verdicts{"as in every update": {inUse, ""}}.check(t, update(replaced(3.3)...))
}
