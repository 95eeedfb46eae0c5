package record

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Step returns the step with that action in a phase, if the trial came so far.
func (r *Record) Step(phase Phase, action Action) (Step, bool) {
	i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.Phase == phase && s.Action == action })
	if i < 0 {
		return Step{}, false
	}
	return r.Steps[i], true
}

// Span returns when a phase began and ended. Both are zero if the trial did not come so far.
func (r *Record) Span(phase Phase) (began, ended Time) {
	for _, s := range slices.Backward(r.Steps) {
		if s.Phase == phase {
			began, ended = s.Began, max(ended, s.Ended)
		}
	}
	return began, ended
}

// PhasesBeforeDeletion lists the create and the updates, as far as the trial has had them.
func (r *Record) PhasesBeforeDeletion() []Phase {
	return slices.DeleteFunc(Phases(), func(phase Phase) bool {
		return phase == Delete || !slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Phase == phase })
	})
}

// Until returns the versions up to a moment.
func (r *Record) Until(at Time) []Version {
	return r.Versions[:sort.Search(len(r.Versions), func(i int) bool { return r.Versions[i].At > at })]
}

// RequestsIn returns those that were made after the start of a period, up to its end.
func (r *Record) RequestsIn(p Period) []Request {
	after := func(at Time) int {
		return sort.Search(len(r.Requests), func(i int) bool { return r.Requests[i].At > at })
	}
	return r.Requests[after(p.From):after(max(p.From, p.To))]
}

// Latest returns the last version, up to a moment, of each object that has one.
func (r *Record) Latest(at Time) map[types.UID]Version {
	latest := map[types.UID]Version{}
	for _, v := range r.Until(at) {
		latest[v.UID] = v
	}
	return latest
}

// IsApplied reports whether an object is one of the applied ones.
func (r *Record) IsApplied(uid types.UID) bool {
	is := func(applied Ref) bool { return applied.UID == uid }
	return slices.ContainsFunc(r.Applied, is) || slices.ContainsFunc(r.Remade, is)
}

// IsGiven reports whether an object is one of the given ones.
func (r *Record) IsGiven(uid types.UID) bool {
	return slices.ContainsFunc(r.Given, func(given Ref) bool { return given.UID == uid })
}

// AppliedIn returns the applied objects of a phase.
func (r *Record) AppliedIn(phase Phase) []Ref {
	if phase == Remake && len(r.Remade) > 0 {
		return r.Remade
	}
	return r.Applied
}

// Behind returns an applied object that is not at the end of a phase, done or gone, at a moment.
func (r *Record) Behind(phase Phase, at Time) (Version, bool) {
	latest := r.Latest(at)
	for _, applied := range r.AppliedIn(phase) {
		if v := latest[applied.UID]; !v.Reached(phase) {
			v.Ref = applied
			return v, true
		}
	}
	return Version{}, false
}

// Reached reports whether all applied objects are at the end of a phase at a moment.
func (r *Record) Reached(phase Phase, at Time) bool {
	_, behind := r.Behind(phase, at)
	return !behind
}

// Reached reports whether an applied object is at the end of a phase.
func (v Version) Reached(phase Phase) bool {
	if phase.IsUpdate() {
		observed, says := v.Observed()
		return v.Done && (!says || observed >= v.Object().GetGeneration())
	}
	return phase.Like() == Create && v.Done || phase == Delete && v.Gone
}

// Observed returns the generation that an object's status is about, if it says: its own observedGeneration, or else the newest
// of its conditions'.
func (v Version) Observed() (generation int64, says bool) {
	status, _ := v.Content["status"].(map[string]any)
	holders, _ := status["conditions"].([]any)
	if _, own := status["observedGeneration"]; own {
		holders = []any{status}
	}
	for _, holder := range holders {
		fields, _ := holder.(map[string]any)
		if n, err := strconv.ParseInt(fmt.Sprint(fields["observedGeneration"]), 10, 64); err == nil {
			generation, says = max(generation, n), true
		}
	}
	return generation, says
}

// Written maps each resource that the subject writes, except Events, to whether it writes the status subresource.
func (r *Record) Written() map[string]bool {
	written := map[string]bool{}
	for _, request := range r.Requests {
		if request.Writes() && request.OnResource() && !request.OnEvents() {
			written[request.Base()] = written[request.Base()] || request.Resource == request.Base()+"/status"
		}
	}
	return written
}

// Regards reports whether an Event is about an object.
func (e Event) Regards(object Ref) bool {
	// The kubelet puts a Node's name in place of its UID in references, and other programs copy that.
	if e.About.UID != "" && string(e.About.UID) != e.About.Name {
		return e.About.UID == object.UID
	}
	return e.About.Name == object.Name && e.About.Namespace == object.Namespace
}

// Target is the object's namespace and name, as a Request has them.
func (r Ref) Target() string { return path.Join(r.Namespace, r.Name) }

// Base is the resource without its subresource.
func (c Call) Base() string {
	resource, _, _ := strings.Cut(c.Resource, "/")
	return resource
}

// KubernetesRemoves reports whether a finalizer is one that Kubernetes takes off by itself.
func KubernetesRemoves(finalizer string) bool {
	return slices.Contains([]string{"orphan", "foregroundDeletion", "kubernetes.io/pvc-protection", "kubernetes.io/pv-protection"}, finalizer)
}

// Names reports whether the request is for an object, or for one of its subresources.
func (r Request) Names(object Ref) bool {
	return r.Base() == object.Resource && r.Target == object.Target()
}

// Object returns the namespace and the name in the Target of a request to the apiserver.
func (r Request) Object() (namespace, name string) {
	if namespace, name, both := strings.Cut(r.Target, "/"); both {
		return namespace, name
	} else if r.Anonymous || r.IsListOrWatch() || r.Verb == "deletecollection" {
		return r.Target, ""
	}
	return "", r.Target
}

// Succeeded reports whether the server has carried the request out.
func (r Request) Succeeded() bool { return r.Status > 0 && r.Status < http.StatusMultipleChoices }

// RanCommand reports whether a request was an exec that reached its pod.
func (r Request) RanCommand() bool {
	return r.Resource == "pods/exec" && r.Status == http.StatusSwitchingProtocols
}

// IsDeleting reports whether the object is gone, or has a deletionTimestamp.
func (v Version) IsDeleting() bool { return v.Gone || v.Object().GetDeletionTimestamp() != nil }

// ReadsAppliedAfter reports whether the subject has read each kind of applied object after a moment.
func (r *Record) ReadsAppliedAfter(at Time) bool {
	return !slices.ContainsFunc(r.Applied, func(applied Ref) bool {
		return !slices.ContainsFunc(r.Requests, func(request Request) bool {
			return request.At > at && request.Resource == applied.Resource && request.IsListOrWatch() && request.Succeeded()
		})
	})
}
