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
	// Objects has every object of the resources that are collected, and of their owners' resources.
	Objects map[types.UID]*unstructured.Unstructured
	// Scope says whether an owner's kind is namespaced, and whether the apiserver has it at all.
	Scope func(metav1.OwnerReference) (namespaced, served bool)
	// Assumed has the owners that are treated as existing, although they do not.
	Assumed map[types.UID]bool
}

// Action is one thing that Kubernetes would do next to an object.
type Action struct {
	Object *unstructured.Unstructured
	// Delete is the policy with which it is deleted, if it is.
	Delete metav1.DeletionPropagation
	// WithNamespace says that it is deleted because its namespace is.
	WithNamespace bool
	// RemoveOwner and RemoveFinalizer name an owner reference and a finalizer to remove from the object.
	RemoveOwner     types.UID
	RemoveFinalizer string
	// Finalize clears a namespace's spec.finalizers, which lets it be removed.
	Finalize bool
}

// NextActions returns the next action for each object that has one.
func (c Cluster) NextActions() (all []Action) {
	dependents, hasObjects := map[types.UID][]metav1.OwnerReference{}, map[string]bool{}
	terminating := map[string]bool{}
	for _, o := range c.Objects {
		for _, owner := range o.GetOwnerReferences() {
			dependents[owner.UID] = append(dependents[owner.UID], owner)
		}
		hasObjects[o.GetNamespace()] = true
		if isNamespace(o) && o.GetDeletionTimestamp() != nil {
			terminating[o.GetName()] = true
		}
	}
	for uid, o := range c.Objects {
		var action Action
		switch deleting := o.GetDeletionTimestamp() != nil; {
		case deleting:
			action = c.finish(o, dependents[uid], hasObjects[o.GetName()])
		case terminating[o.GetNamespace()]:
			action.Delete, action.WithNamespace = metav1.DeletePropagationBackground, true
		default:
			action = c.collect(o, len(dependents[uid]) > 0)
		}
		if action != (Action{}) {
			action.Object = o
			all = append(all, action)
		}
	}
	// Objects with finalizers come first, so that a controller hears of an object's deletion before that of its children.
	slices.SortFunc(all, func(a, b Action) int { return len(b.Object.GetFinalizers()) - len(a.Object.GetFinalizers()) })
	return all
}

func isNamespace(o *unstructured.Unstructured) bool {
	return o.GetAPIVersion() == "v1" && o.GetKind() == "Namespace"
}

// deletingWith reports whether an object is being deleted, and held by a finalizer.
func deletingWith(o *unstructured.Unstructured, finalizer string) bool {
	return o != nil && o.GetDeletionTimestamp() != nil && slices.Contains(o.GetFinalizers(), finalizer)
}

// finish returns the next action for an object that is being deleted. It removes only Kubernetes' own finalizers.
func (c Cluster) finish(o *unstructured.Unstructured, dependents []metav1.OwnerReference, hasObjects bool) Action {
	blocks := func(ref metav1.OwnerReference) bool { return ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion }
	for _, finalizer := range o.GetFinalizers() {
		waits := finalizer == metav1.FinalizerOrphanDependents && len(dependents) > 0 ||
			finalizer == metav1.FinalizerDeleteDependents && slices.ContainsFunc(dependents, blocks)
		if record.KubernetesRemoves(finalizer) && !waits {
			return Action{RemoveFinalizer: finalizer}
		}
	}
	for _, ref := range o.GetOwnerReferences() {
		if deletingWith(c.Objects[ref.UID], metav1.FinalizerOrphanDependents) {
			return Action{RemoveOwner: ref.UID}
		}
	}
	held, _, _ := unstructured.NestedStringSlice(o.Object, "spec", "finalizers")
	return Action{Finalize: isNamespace(o) && len(held) > 0 && !hasObjects}
}

// collect deletes an object whose owners are all gone or being deleted. If another owner remains, it removes those owner references.
func (c Cluster) collect(o *unstructured.Unstructured, hasDependents bool) Action {
	var lost types.UID
	var kept, awaited bool
	for _, ref := range o.GetOwnerReferences() {
		owner := c.Objects[ref.UID]
		namespaced, served := c.Scope(ref)
		switch {
		case deletingWith(owner, metav1.FinalizerOrphanDependents):
			return Action{RemoveOwner: ref.UID}
		case !served || namespaced && o.GetNamespace() == "": // the owner cannot be looked up, so nothing is ever done
			return Action{}
		case c.Assumed[ref.UID]:
			kept = true
		case owner == nil || owner.GetName() != ref.Name || owner.GetKind() != ref.Kind || namespaced && owner.GetNamespace() != o.GetNamespace():
			lost = ref.UID
		case deletingWith(owner, metav1.FinalizerDeleteDependents):
			lost, awaited = ref.UID, true
		default:
			kept = true
		}
	}
	switch finalizers := o.GetFinalizers(); {
	case kept || lost == "":
		return Action{RemoveOwner: lost}
	case awaited && hasDependents, slices.Contains(finalizers, metav1.FinalizerDeleteDependents):
		return Action{Delete: metav1.DeletePropagationForeground}
	case slices.Contains(finalizers, metav1.FinalizerOrphanDependents):
		return Action{Delete: metav1.DeletePropagationOrphan}
	}
	return Action{Delete: metav1.DeletePropagationBackground}
}
