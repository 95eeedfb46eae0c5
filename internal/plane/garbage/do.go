package garbage

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Do carries the action out, unless the object has changed meanwhile.
func (action Action) Do(ctx context.Context, c client.Client) (err error) {
	o, version := action.Object.DeepCopy(), action.Object.GetResourceVersion()
	switch {
	case action.Delete != "":
		err = c.Delete(ctx, o, client.PropagationPolicy(action.Delete), client.Preconditions{ResourceVersion: &version})
	case action.Finalize:
		unstructured.RemoveNestedField(o.Object, "spec", "finalizers")
		err = c.SubResource("finalize").Update(ctx, o)
	default:
		o.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), func(finalizer string) bool { return finalizer == action.RemoveFinalizer }))
		o.SetOwnerReferences(slices.DeleteFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == action.RemoveOwner }))
		err = c.Patch(ctx, o, client.MergeFromWithOptions(action.Object, client.MergeFromWithOptimisticLock{}))
	}
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return fmt.Errorf("collecting the %s %s: %w", o.GetKind(), o.GetName(), err)
}

// Mapping returns how the apiserver serves an owner's kind, or nil if it does not.
func Mapping(mapper meta.RESTMapper, owner metav1.OwnerReference) *meta.RESTMapping {
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
	mapping, _ := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	return mapping
}
