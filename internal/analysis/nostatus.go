package analysis

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// This file is about applied objects with no status. Their done is "true" or asks for a finalizer, so it is no claim of success, and only
// the subject's effects show how far a create has come.

// DoneSaysNothing reports whether each applied object counted as done before the subject had written anything on it but a finalizer.
func DoneSaysNothing(r *record.Record) bool {
	return len(r.Applied) > 0 && !slices.ContainsFunc(r.Applied, func(applied record.Ref) bool {
		created := slices.IndexFunc(r.Versions, func(v record.Version) bool { return v.UID == applied.UID })
		done := slices.IndexFunc(r.Versions, func(v record.Version) bool { return v.UID == applied.UID && v.Done })
		return done < 0 || len(state.Status(r.Versions[done].Object())) > 0 || !reflect.DeepEqual(withoutFinalizers(r.Versions[created]), withoutFinalizers(r.Versions[done]))
	})
}

// withoutFinalizers returns a version's content without its finalizers, and without what the apiserver changes with each write.
func withoutFinalizers(v record.Version) *unstructured.Unstructured {
	o := v.Object().DeepCopy()
	o.SetFinalizers(nil)
	o.SetResourceVersion("")
	o.SetManagedFields(nil)
	return o
}

// GoesByEffects reports whether a phase is complete only once its effects are there, because the objects do not say when it is.
func GoesByEffects(r *record.Record, phase record.Phase) bool {
	return phase.IsUpdate() && !Claims(r, phase) || phase == record.Create && DoneSaysNothing(r)
}

// WhyDoneTrueIsRefused says why a workload cannot have "true" as its done, from a clean run, or returns "".
func (b *Baseline) WhyDoneTrueIsRefused(clean *record.Record) string {
	if i := slices.IndexFunc(clean.Versions, func(v record.Version) bool { return clean.IsApplied(v.UID) && len(state.Status(v.Object())) > 0 }); i >= 0 {
		return statusOf(clean.Versions[i])
	}
	if len(b.MissingEffects(clean, record.Create, 0)) == 0 {
		return "the subject has made nothing for the objects"
	}
	return ""
}
