package garbage

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/timing"
)

// Do carries the action out, unless the object has changed meanwhile.
func (action Action) Do(ctx context.Context, c client.Client) (err error) {
	o, version := action.Object.DeepCopy(), action.Object.GetResourceVersion()
	if action.WithNamespace {
		if err := awaitClosed(ctx, c, o.GetNamespace()); err != nil {
			return err
		}
	}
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

// awaitClosed waits until a namespace that is being deleted takes no new object. Admission learns of the deletion from a cache, and
// the real namespace controller waits five seconds for that.
func awaitClosed(ctx context.Context, c client.Client, namespace string) error {
	return timing.Until(ctx, func() error {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "telltale-"}}
		if c.Create(ctx, probe, client.DryRunAll) == nil {
			return fmt.Errorf("the namespace %s still takes new objects", namespace)
		}
		return nil
	})
}

// Mapping returns how the apiserver serves an owner's kind, or nil if it does not.
func Mapping(mapper meta.RESTMapper, owner metav1.OwnerReference) *meta.RESTMapping {
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
	mapping, _ := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	return mapping
}
