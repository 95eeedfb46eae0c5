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
		if theirs && !own && !b.isOptional(v.Kind, v.Target()) && !v.IsDeleting() && !r.IsApplied(v.UID) && !r.IsGiven(v.UID) && v.Resource != "namespaces" {
			children = append(children, v)
		}
	}
	slices.SortFunc(children, func(a, b record.Version) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Target(), b.Target()))
	})
	return children
}

var (
	// oneOff matches kinds, split into words, that may stand for a single piece of work or its record.
	oneOff = regexp.MustCompile(`\b(job|run|request|order|review|report|revision|backup|snapshot)$`)
	// finished matches a phase, or a condition that is True, after which nothing more happens. It leaves out "Succeeded", which
	// operators also say of a single reconcile.
	finished = regexp.MustCompile(`^(completed?|finished)$`)
	// endTime matches the path, split into words, of the time at which an object has finished.
	endTime = regexp.MustCompile(`^status (completion|completed|finish|finished|end) (time|timestamp|at)$`)
)

// MayBeLeft says why a child need not be put back, if it need not.
func MayBeLeft(r *record.Record, child record.Version, at record.Time) string {
	policy, _ := FieldOf(child.Content, "/spec/restartPolicy").(string)
	runsOnce := child.Resource == "pods" && cmp.Or(policy, "Always") != "Always" || child.Resource == "jobs.batch"
	if runsOnce || child.Resource == "controllerrevisions.apps" || isFinished(child) {
		return "children that stand for one piece of work"
	}
	if allFinished(r, at) {
		return "children of objects that have finished"
	}
	return ""
}

// MayBeOneOff reports whether a child may be a request that has had its answer: its kind is named like one, and it has a status. That
// excuses a subject which does not make it again, unless the subject does so after a restart.
func MayBeOneOff(child record.Version) bool {
	return record.Call{Resource: child.Resource}.OnCustom() && oneOff.MatchString(spacedWords(child.Kind)) && len(state.Status(child.Object())) > 0
}

// CollectedAtOnce returns the objects that the subject has made with owners that are all in other namespaces. Kubernetes looks for an
// owner in the object's own namespace, finds none, and deletes the object.
func CollectedAtOnce(r *record.Record) (children []record.Version) {
	latest, bySubject := versionsAt(r, r.End), Authorship(r, r.End)
	for _, v := range r.Versions {
		owners := v.Object().GetOwnerReferences()
		reachable := slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
			return cmp.Or(latest[owner.UID].Namespace, v.Namespace) == v.Namespace
		})
		if v.Gone && v.Namespace != "" && len(owners) > 0 && !reachable && bySubject(v) {
			children = append(children, v)
		}
	}
	return children
}

// allFinished reports whether each applied object has finished by a moment.
func allFinished(r *record.Record, at record.Time) bool {
	latest := r.Latest(at)
	return !slices.ContainsFunc(r.Applied, func(applied record.Ref) bool { return !isFinished(latest[applied.UID]) })
}

// isFinished reports whether nothing more happens to an object. Kinds that run to an end say so as a Job does, in a condition, a
// phase or the time of that end. An object that is Ready or Available is still in service, and there these are about its last piece of work.
func isFinished(v record.Version) bool {
	inService := slices.ContainsFunc(conditionsOf(v), func(c metav1.Condition) bool {
		return slices.Contains(summaryConditions, c.Type) && c.Status == metav1.ConditionTrue
	})
	return !inService && slices.ContainsFunc(state.Status(v.Object()), func(f state.Field) bool {
		if endTime.MatchString(spacedWords(f.Path)) {
			return state.MaskIDsAndTimes(f.Value) == "<time>"
		}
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
