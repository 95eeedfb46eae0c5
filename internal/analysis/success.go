package analysis

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file finds claims of success, short of being done, that a subject makes while a fault lasts.

// conditionsOf returns those in an object's status, as far as they have the usual form.
func conditionsOf(v record.Version) (all []metav1.Condition) {
	items, _ := FieldOf(v.Content, "/status/conditions").([]any)
	for _, item := range items {
		fields, _ := item.(map[string]any)
		text := func(key string) string { value, _ := fields[key].(string); return value }
		generation, _ := fields["observedGeneration"].(int64)
		all = append(all, metav1.Condition{
			Type: text("type"), Status: metav1.ConditionStatus(text("status")), Reason: text("reason"), Message: text("message"), ObservedGeneration: generation,
		})
	}
	return all
}

var (
	// wholePass matches the type, split into words, of a condition that says how the last reconcile has ended.
	wholePass   = regexp.MustCompile(`^(last )?(reconciled|synced|(reconcil\w+|sync) (succe\w+|completed?))$`)
	successWord = regexp.MustCompile(`\b(succe\w+|created|updated|deleted|applied)\b`)
)

// passSucceeded returns the condition by which an object says that the last reconcile of its present generation has worked.
func passSucceeded(v record.Version) (metav1.Condition, bool) {
	for _, c := range conditionsOf(v) {
		current := c.ObservedGeneration == 0 || c.ObservedGeneration >= v.Object().GetGeneration()
		if c.Status == metav1.ConditionTrue && current && wholePass.MatchString(spacedWords(c.Type)) {
			return c, true
		}
	}
	return metav1.Condition{}, false
}

// SuccessClaimed words a claim, made since the fault has fired and standing at a moment, that what has failed has worked. It is empty
// if an object makes none.
func SuccessClaimed(r *record.Record, object record.Ref, at record.Time) string {
	c, succeeded := passSucceeded(r.Latest(at)[object.UID])
	if before, had := passSucceeded(r.Latest(r.Fault.Fired)[object.UID]); succeeded && (!had || before.ObservedGeneration != c.ObservedGeneration) {
		return c.Type + "=True"
	}
	hits, e := r.Hits(), SignatureOf(r)
	if len(hits) == 0 || !hits[0].Writes() {
		return ""
	}
	for _, event := range r.Events {
		text := event.Reason + " " + event.Message
		aboutTheCall := hasPhrase(text, e.kindNames) || succeeded
		if event.At > r.Fault.Fired && event.At <= at && !event.Warning && event.Regards(object) && aboutTheCall && successWord.MatchString(spacedWords(text)) && !hasWorkedBy(r, event.At) {
			return fmt.Sprintf("%q", printable.Cut(event.Message, maxValue))
		}
	}
	return ""
}

// hasWorkedBy reports whether the fault's call, or another write to its resource, has worked by a moment, so that an Event may be about that.
func hasWorkedBy(r *record.Record, at record.Time) bool {
	began, _ := r.Span(r.Fault.Phase)
	return slices.ContainsFunc(r.RequestsIn(record.Period{From: began, To: at}), func(request record.Request) bool {
		sameResource := request.OnResource() && request.Base() == r.Fault.Call.Base() && request.Writes()
		return (sameResource || request.Call == r.Fault.Call) && request.Succeeded()
	})
}

// Retraction is a condition that has reported a fault, and has gone back to success while that lasted.
type Retraction struct {
	Object record.Ref
	// From is the condition with the report, and To the one that took its place.
	From, To metav1.Condition
}

// Retracted returns the first Retraction up to a moment. It counts only if nothing else in the status still reports the fault, the
// call fails again afterwards, and the work is still not done.
func (b *Baseline) Retracted(r *record.Record, until record.Time) (Retraction, bool) {
	e, hits := SignatureOf(r), r.Hits()
	if len(hits) == 0 {
		return Retraction{}, false
	}
	reported := map[types.UID][]metav1.Condition{}
	for _, v := range r.Until(min(until, hits[len(hits)-1].At)) {
		if v.At <= r.Fault.Fired || !r.IsApplied(v.UID) {
			continue
		}
		now := conditionsOf(v)
		for _, from := range reported[v.UID] {
			to := meta.FindStatusCondition(now, from.Type)
			if to != nil && saysSuccess(*to) && !saysSuccess(from) && len(b.reportsIn(v, e)) == 0 && len(b.MissingEffects(r, r.Fault.Phase.Like(), v.At)) > 0 {
				return Retraction{v.Ref, from, *to}, true
			}
		}
		reported[v.UID] = append(reported[v.UID], slices.DeleteFunc(now, func(c metav1.Condition) bool {
			return !e.Shows(state.MaskIDsAndTimes(c.Message)) || meta.FindStatusCondition(reported[v.UID], c.Type) != nil
		})...)
	}
	return Retraction{}, false
}

// ReportedInCondition reports whether, at the end of a record, an applied object has a condition that reports the fault.
func ReportedInCondition(r *record.Record) bool {
	e, latest := SignatureOf(r), r.Latest(r.End)
	return slices.ContainsFunc(r.Applied, func(applied record.Ref) bool {
		return slices.ContainsFunc(conditionsOf(latest[applied.UID]), func(c metav1.Condition) bool { return e.Shows(state.MaskIDsAndTimes(c.Message)) })
	})
}

// saysSuccess reports whether a condition has the status that means that all is well. One that is about progress never has.
func saysSuccess(c metav1.Condition) bool {
	name := spacedWords(c.Type)
	if failureName.MatchString(name) {
		return c.Status == metav1.ConditionFalse && !progressWords.MatchString(spacedWords(cmp.Or(c.Reason, "none")))
	}
	return c.Status == metav1.ConditionTrue && !progressWords.MatchString(name)
}
