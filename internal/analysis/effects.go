package analysis

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/record"
)

// changed returns the last version of each object that has changed by a moment. An object that Kubernetes is about to remove counts
// as gone, so that no verdict depends on the speed of the garbage collector.
func changed(r *record.Record, at record.Time) map[types.UID]record.Version {
	latest, ending := r.Latest(at), map[string]bool{}
	for _, v := range latest {
		if v.Resource == "namespaces" && v.IsDeleting() {
			ending[v.Name] = true
		}
	}
	for again := true; again; {
		again = false
		for uid, v := range latest {
			if v.Gone || r.IsApplied(uid) {
				continue
			}
			owners := v.Object().GetOwnerReferences()
			owned := len(owners) == 0 || slices.ContainsFunc(owners, func(ref metav1.OwnerReference) bool {
				return !latest[ref.UID].Gone || v.Namespace == "" && latest[ref.UID].Namespace != ""
			})
			held := slices.ContainsFunc(v.Object().GetFinalizers(), func(finalizer string) bool { return !record.KubernetesRemoves(finalizer) })
			if !held && (!owned || ending[v.Namespace] || v.Resource == "namespaces" && ending[v.Name]) {
				v.Gone, again = true, true
				latest[uid] = v
			}
		}
	}
	return latest
}

// Authorship returns a function that reports whether the subject itself has written an object by a moment. Writes by Kubernetes'
// controllers and by telltale's simulations of them do not count.
func Authorship(r *record.Record, at record.Time) func(record.Version) bool {
	type key struct{ resource, target string }
	named, anonymous, wholesale := map[key]bool{}, map[key]bool{}, map[string]bool{}
	for _, request := range r.Requests {
		switch k := (key{request.Base(), request.Target}); {
		case !request.Writes(), request.Connects(), request.At > at:
		case request.Verb == "deletecollection":
			wholesale[k.resource] = true
		case request.Anonymous:
			anonymous[k] = true
		default:
			named[k] = true
		}
	}
	return func(v record.Version) bool {
		return v.Resource == "" || named[key{v.Resource, v.Target()}] || !v.Foreign && (wholesale[v.Resource] || anonymous[key{v.Resource, v.Namespace}])
	}
}

// stateAt is what the subject has changed for the applied objects by a moment.
func (b *Baseline) stateAt(r *record.Record, at record.Time) state.State {
	changes, written, wrote, latest := state.State{}, b.written(r), Authorship(r, at), changed(r, at)
	add := func(v record.Version, n int) {
		switch {
		case v.Inferred && !b.Managed[v.Kind]: // it may be a login, or a line in a log
		case b.Recurring[v.Kind] && !r.IsApplied(v.UID):
		case v.Gone, b.Elects(record.Request{Call: record.Call{Resource: v.Resource}, Target: v.Target()}):
		case r.IsApplied(v.UID):
			changes.Add(v.Object(), state.Applied, n)
		case !wrote(latest[v.UID]):
		case v.Resource == "":
			changes.Count(state.Fact{Kind: v.Kind, Name: state.MaskIDsAndTimes(v.Name)}, n)
		case written[v.Resource]:
			changes.Add(v.Object(), state.WithStatus, n)
		default:
			changes.Add(v.Object(), state.Plain, n)
		}
	}
	for _, original := range r.Originals {
		if _, ok := latest[original.UID]; ok {
			add(original, -1)
		}
	}
	for _, v := range latest {
		add(v, 1)
	}
	for _, request := range r.Requests {
		if request.At > at || !request.RanCommand() && !request.Effect || b.isRepeat(r, request) {
			continue
		}
		if request.RanCommand() {
			changes[state.Fact{Kind: state.Exec, Name: state.MaskIDsAndTimes(request.Target)}] = 1
		} else if !b.Own.Has(request) {
			target, _, _ := strings.Cut(request.Target, "?")
			changes[state.Fact{Kind: state.Called + request.Service + " " + request.Verb + " " + record.FoldIDs(target), Name: "in the " + string(phaseAt(r, request.At))}] = 1
		}
	}
	maps.DeleteFunc(changes, func(fact state.Fact, _ int) bool {
		return b.Own.covers(fact) || !fact.Applied && b.isOptional(fact.Kind, fact.Name)
	})
	return changes
}

// ActedOnService reports whether, since a moment, the subject has got an answer from a service and has changed an object. A change that
// only reports a failure does not count.
func (b *Baseline) ActedOnService(r *record.Record, service string, since record.Time) bool {
	asked := slices.ContainsFunc(r.RequestsIn(record.Period{From: since, To: r.End}), func(request record.Request) bool {
		return request.Service == service && !request.Injected
	})
	objectsAt := func(at record.Time) state.State {
		s := b.stateAt(r, at)
		maps.DeleteFunc(s, func(f state.Fact, _ int) bool { return f.OfCall() })
		return s
	}
	return asked && !b.AdmitsFailure(r, record.Create) && !maps.Equal(objectsAt(since), objectsAt(r.End))
}

// isOptional reports whether the workload says that an effect may be missing. name may have a namespace before it.
func (t Terms) isOptional(kind, name string) bool {
	return slices.ContainsFunc(t.Optional, func(pattern string) bool {
		glob := match.StarsOnly(pattern)
		return match.Glob(glob, kind) || match.Glob(glob, kind+" "+name) || match.Glob(glob, kind+" "+path.Base(name))
	})
}

// managedKinds returns the kinds of a service's resources that clean runs remove, or ask for by their ids.
func managedKinds(runs []*record.Record, removed map[string]bool) map[string]bool {
	managed := maps.Clone(removed)
	for _, r := range runs {
		for _, request := range r.Requests {
			if collection, byID := strings.CutSuffix(request.Resource, "/{id}"); byID && request.Outside() && request.Succeeded() {
				managed[request.Service+" "+strings.Trim(collection, "/")] = true
			}
		}
	}
	return managed
}

func phaseAt(r *record.Record, at record.Time) record.Phase {
	for _, s := range slices.Backward(r.Steps) {
		if s.Began <= at {
			return s.Phase.Like()
		}
	}
	return record.Create
}

// ListDifferences describes the first few differences.
func ListDifferences(differences []state.Difference) string {
	text := match.List(differences[:min(len(differences), 5)], "", state.Difference.String)
	if more := len(differences) - 5; more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return text
}
