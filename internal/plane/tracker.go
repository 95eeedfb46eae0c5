package plane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/timing"
)

// The label on everything that telltale creates.
const (
	LabelKey   = "app.kubernetes.io/created-by"
	LabelValue = "telltale"
)

// Label marks an object as telltale's.
func Label(object metav1.Object) {
	labels := object.GetLabels()
	if labels == nil {
		labels = map[string]string{}
	}
	labels[LabelKey] = LabelValue
	object.SetLabels(labels)
}

// Tracker is a client that labels what it creates, and can remove exactly that.
type Tracker struct {
	client.WithWatch
	plane *Plane

	mu      sync.Mutex
	created []*unstructured.Unstructured // identities only
}

// Track returns a new Tracker.
func (p *Plane) Track() *Tracker { return &Tracker{WithWatch: p.Client, plane: p} }

// Create labels the object, creates it and remembers it.
func (t *Tracker) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	kind, err := t.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// A create that is cut off may still take effect, and then nobody would know to remove the object.
	if !t.plane.Has(Disposable) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), t.plane.timing.Probe())
		defer cancel()
	}
	Label(object)
	if err := t.WithWatch.Create(ctx, object, options...); err != nil || object.GetResourceVersion() == "" {
		return err // without a resource version it was not stored: a dry run or a review
	}
	t.Adopt(kind, object)
	return nil
}

// Adopt arranges for an object that somebody else created to be removed with the rest.
func (t *Tracker) Adopt(kind schema.GroupVersionKind, object metav1.Object) {
	identity := &unstructured.Unstructured{}
	identity.SetGroupVersionKind(t.plane.Stored(kind))
	identity.SetNamespace(object.GetNamespace())
	identity.SetName(object.GetName())
	identity.SetUID(object.GetUID())
	t.mu.Lock()
	defer t.mu.Unlock()
	t.created = append(t.created, identity)
}

// Remove deletes what was created, newest first, and removes finalizers. If patience is not nil, it removes them only after patience
// has ended, so that a controller that is still running can clean up first.
func (t *Tracker) Remove(ctx, patience context.Context) (err error) {
	t.mu.Lock()
	created := t.created
	t.created = nil
	t.mu.Unlock()
	for _, object := range slices.Backward(created) {
		if failure := t.remove(ctx, patience, object); failure != nil {
			err = errors.Join(err, fmt.Errorf("removing %s %s: %w", object.GetKind(), object.GetName(), failure))
		}
	}
	return err
}

func (t *Tracker) remove(ctx, patience context.Context, object *unstructured.Unstructured) error {
	uid := object.GetUID()
	err := t.Delete(ctx, object.DeepCopy(), client.GracePeriodSeconds(0), client.Preconditions{UID: &uid},
		client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	} else if err != nil {
		return err
	}
	gone := func() error { return t.plane.gone(ctx, object) }
	switch object.GroupVersionKind().GroupKind().String() {
	case "Namespace":
		return t.finishNamespace(ctx, object)
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return timing.Until(ctx, gone) // the apiserver's own finalizer removes the stored objects
	}
	if gone() == nil || patience != nil && timing.Until(patience, gone) == nil {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, uid)
	return client.IgnoreNotFound(t.Patch(ctx, object.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
}

// finishNamespace does the namespace controller's last step where there is none. Where there is one, it takes five
// seconds or more, so only Stop waits for it.
func (t *Tracker) finishNamespace(ctx context.Context, object *unstructured.Unstructured) error {
	p := t.plane
	if p.Has(Controllers) {
		if !p.Has(Disposable) {
			p.undo = append(p.undo, func() error {
				ctx, cancel := context.WithTimeout(context.Background(), p.timing.Setup())
				defer cancel()
				if err := timing.Until(ctx, func() error { return p.gone(ctx, object) }); err != nil {
					return fmt.Errorf("removing the namespace %s: %w", object.GetName(), err)
				}
				return nil
			})
		}
		return nil
	}
	if err := t.DeleteAllOf(ctx, &corev1.Event{}, client.InNamespace(object.GetName())); err != nil {
		return err
	}
	namespaces := p.Clientset.CoreV1().Namespaces()
	namespace, err := namespaces.Get(ctx, object.GetName(), metav1.GetOptions{})
	if err == nil {
		namespace.Spec.Finalizers = nil
		_, err = namespaces.Finalize(ctx, namespace, metav1.UpdateOptions{})
	}
	return client.IgnoreNotFound(err)
}
