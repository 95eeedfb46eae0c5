// Package garbage stands in for Kubernetes' garbage collector, its namespace controller and its protection of volumes,
// on a plane that has no kube-controller-manager.
package garbage

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/record"
)

// Cluster is what the collector knows.
type Cluster struct {
	// Objects has all that exist of the resources that matter, and of their owners' resources.
	Objects map[types.UID]*unstructured.Unstructured
	// Scope says whether an owner's kind is namespaced, and whether the apiserver has it at all.
	Scope func(metav1.OwnerReference) (namespaced, served bool)
	// Assumed are owners that count as there, although they are not.
	Assumed map[types.UID]bool
}

// Chore is one thing that Kubernetes would do next to an object.
type Chore struct {
	Object *unstructured.Unstructured
	// Delete is the policy with which it is deleted, if it is.
	Delete metav1.DeletionPropagation
	// Disown and Release are an owner and a finalizer to take off it.
	Disown  types.UID
	Release string
	// Finalize ends a namespace.
	Finalize bool
}

// Chores returns the next chore for each object that has one.
func (c Cluster) Chores() (all []Chore) {
	dependents, inhabited := map[types.UID][]metav1.OwnerReference{}, map[string]bool{}
	terminating := map[string]bool{}
	for _, o := range c.Objects {
		for _, owner := range o.GetOwnerReferences() {
			dependents[owner.UID] = append(dependents[owner.UID], owner)
		}
		inhabited[o.GetNamespace()] = true
		if isNamespace(o) && o.GetDeletionTimestamp() != nil {
			terminating[o.GetName()] = true
		}
	}
	for uid, o := range c.Objects {
		var chore Chore
		switch deleting := o.GetDeletionTimestamp() != nil; {
		case deleting:
			chore = c.finish(o, dependents[uid], inhabited[o.GetName()])
		case terminating[o.GetNamespace()]:
			chore.Delete = metav1.DeletePropagationBackground
		default:
			chore = c.collect(o, len(dependents[uid]) > 0)
		}
		if chore != (Chore{}) {
			chore.Object = o
			all = append(all, chore)
		}
	}
	return all
}

func isNamespace(o *unstructured.Unstructured) bool {
	return o.GetAPIVersion() == "v1" && o.GetKind() == "Namespace"
}

// ending reports whether an object is being deleted, and held by a finalizer.
func ending(o *unstructured.Unstructured, finalizer string) bool {
	return o != nil && o.GetDeletionTimestamp() != nil && slices.Contains(o.GetFinalizers(), finalizer)
}

// finish is for an object that is being deleted. Any finalizer but Kubernetes' own keeps it.
func (c Cluster) finish(o *unstructured.Unstructured, dependents []metav1.OwnerReference, inhabited bool) Chore {
	blocks := func(ref metav1.OwnerReference) bool { return ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion }
	for _, finalizer := range o.GetFinalizers() {
		waits := finalizer == metav1.FinalizerOrphanDependents && len(dependents) > 0 ||
			finalizer == metav1.FinalizerDeleteDependents && slices.ContainsFunc(dependents, blocks)
		if record.KubernetesRemoves(finalizer) && !waits {
			return Chore{Release: finalizer}
		}
	}
	for _, ref := range o.GetOwnerReferences() {
		if ending(c.Objects[ref.UID], metav1.FinalizerOrphanDependents) {
			return Chore{Disown: ref.UID}
		}
	}
	held, _, _ := unstructured.NestedStringSlice(o.Object, "spec", "finalizers")
	return Chore{Finalize: isNamespace(o) && len(held) > 0 && !inhabited}
}

// collect deletes an object whose owners are all gone or going, and else takes those owners off it.
func (c Cluster) collect(o *unstructured.Unstructured, hasDependents bool) Chore {
	var lost types.UID
	var kept, awaited bool
	for _, ref := range o.GetOwnerReferences() {
		owner := c.Objects[ref.UID]
		namespaced, served := c.Scope(ref)
		switch {
		case ending(owner, metav1.FinalizerOrphanDependents):
			return Chore{Disown: ref.UID}
		case !served || namespaced && o.GetNamespace() == "": // the owner cannot be looked up, so nothing is ever done
			return Chore{}
		case c.Assumed[ref.UID]:
			kept = true
		case owner == nil || owner.GetName() != ref.Name || owner.GetKind() != ref.Kind || namespaced && owner.GetNamespace() != o.GetNamespace():
			lost = ref.UID
		case ending(owner, metav1.FinalizerDeleteDependents):
			lost, awaited = ref.UID, true
		default:
			kept = true
		}
	}
	switch finalizers := o.GetFinalizers(); {
	case kept || lost == "":
		return Chore{Disown: lost}
	case awaited && hasDependents, slices.Contains(finalizers, metav1.FinalizerDeleteDependents):
		return Chore{Delete: metav1.DeletePropagationForeground}
	case slices.Contains(finalizers, metav1.FinalizerOrphanDependents):
		return Chore{Delete: metav1.DeletePropagationOrphan}
	}
	return Chore{Delete: metav1.DeletePropagationBackground}
}
