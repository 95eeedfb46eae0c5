package analysis

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// Children returns what the subject has made for the applied objects and is there at a moment, by kind and name.
func (b *Baseline) Children(r *record.Record, at record.Time) (children []record.Version) {
	type key struct{ resource, target string }
	made, anonymous := map[key]bool{}, map[key]bool{}
	for _, request := range r.Requests {
		if k := (key{request.Resource, request.Target}); request.Status == http.StatusCreated && request.At <= at {
			made[k], anonymous[k] = !request.Anonymous, request.Anonymous
		}
	}
	for _, v := range changed(r, at) {
		own := b.Own.covers(state.Fact{Kind: v.Kind, Name: state.NameOf(v.Object())}) || b.Elects(record.Request{Call: record.Call{Resource: v.Resource}, Target: v.Target()})
		theirs := made[key{v.Resource, v.Target()}] || anonymous[key{v.Resource, v.Namespace}] && !v.Foreign || v.Resource == "" && !v.Inferred
		if theirs && !own && !v.IsDeleting() && !r.IsApplied(v.UID) && !r.IsGiven(v.UID) && v.Resource != "namespaces" {
			children = append(children, v)
		}
	}
	slices.SortFunc(children, func(a, b record.Version) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Target(), b.Target()))
	})
	return children
}

var (
	// oneOff matches kinds, split into words, that stand for a single piece of work or its record, such as Job.
	oneOff = regexp.MustCompile(`\b(job|run|request|order|review|report|revision|backup|snapshot)$`)
	// finished matches a phase, or a condition that is True, after which nothing more happens. It leaves out "Succeeded", which
	// operators also say of a single reconcile.
	finished = regexp.MustCompile(`^(completed?|finished)$`)
)

// MayBeLeft says why a child need not be put back, if it need not.
func MayBeLeft(r *record.Record, child record.Version, at record.Time) string {
	spec, _ := child.Content["spec"].(map[string]any)
	policy, _ := spec["restartPolicy"].(string)
	if child.Resource == "pods" && cmp.Or(policy, "Always") != "Always" || oneOff.MatchString(spacedWords(child.Kind)) && child.Kind != "CronJob" || isFinished(child) {
		return "children that stand for one piece of work"
	}
	latest := r.Latest(at)
	if !slices.ContainsFunc(r.Applied, func(applied record.Ref) bool { return !isFinished(latest[applied.UID]) }) {
		return "children of objects that have finished"
	}
	return ""
}

func isFinished(v record.Version) bool {
	return slices.ContainsFunc(state.Status(v.Object()), func(f state.Field) bool {
		if m := conditionPath.FindStringSubmatch(f.Path); m != nil {
			return m[3] == "status" && f.Value == "True" && finished.MatchString(spacedWords(m[2]))
		}
		return (f.Path == "status.phase" || f.Path == "status.state") && finished.MatchString(spacedWords(f.Value))
	})
}

// Owns reports whether an applied object is among the owners of a version.
func Owns(applied record.Ref, v record.Version) bool {
	return slices.ContainsFunc(v.Object().GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == applied.UID })
}
