package toy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const tenantFinalizer = "example.com/tenant"

// tenant is a controller for all namespaces. For each Widget it keeps a ConfigMap, and a Secret with no owner that its finalizer removes.
type tenant struct {
	client.Client
	flaws []string
}

func (t *tenant) has(flaw string) bool { return slices.Contains(t.flaws, flaw) }

func newWidget() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "toy.example.com/v1", "kind": "Widget"}}
}

func runTenant(flaws []string) {
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Metrics: metricsserver.Options{BindAddress: "0"}, Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
	})
	must(err)
	must(ctrl.NewControllerManagedBy(manager).For(newWidget()).Owns(&corev1.ConfigMap{}).Complete(&tenant{manager.GetClient(), flaws}))
	must(manager.Start(context.Background()))
}

// Reconcile implements reconcile.Reconciler.
func (t *tenant) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	widget, key := newWidget(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name}}
	err := t.Get(ctx, request.NamespacedName, widget)
	switch {
	case apierrors.IsNotFound(err) && t.has("no-finalizer"):
		return ctrl.Result{}, client.IgnoreNotFound(t.Delete(ctx, key))
	case err != nil:
		return ctrl.Result{}, client.IgnoreNotFound(err)
	case widget.GetDeletionTimestamp() != nil && controllerutil.ContainsFinalizer(widget, tenantFinalizer):
		return ctrl.Result{}, t.remove(ctx, widget, key)
	case widget.GetDeletionTimestamp() != nil && !t.has("remakes"):
		return ctrl.Result{}, nil
	case widget.GetDeletionTimestamp() == nil && !t.has("no-finalizer") && !controllerutil.ContainsFinalizer(widget, tenantFinalizer):
		controllerutil.AddFinalizer(widget, tenantFinalizer)
		return ctrl.Result{}, t.Update(ctx, widget)
	}
	return ctrl.Result{}, t.report(ctx, widget, t.ensure(ctx, widget, key))
}

func (t *tenant) ensure(ctx context.Context, widget *unstructured.Unstructured, key *corev1.Secret) error {
	child := &corev1.ConfigMap{ObjectMeta: key.ObjectMeta}
	if err := t.Create(ctx, key); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	spec := widget
	if first, noted := widget.GetAnnotations()["first-size"]; noted { // by a failed attempt
		spec = &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"size": first}}}
	}
	_, err := ctrl.CreateOrUpdate(ctx, t.Client, child, func() error {
		size, _, _ := unstructured.NestedString(spec.Object, "spec", "size")
		child.Labels, child.Data = map[string]string{"widget": widget.GetName()}, map[string]string{"size": size}
		if t.has("adopts") {
			child.OwnerReferences = nil
		}
		return ctrl.SetControllerReference(widget, child, t.Scheme())
	})
	if apierrors.IsInvalid(err) && t.has("swallows") {
		return nil
	}
	if size, _, _ := unstructured.NestedString(widget.Object, "spec", "size"); apierrors.IsForbidden(err) && t.has("remembers") && spec == widget {
		widget.SetAnnotations(map[string]string{"first-size": size})
		return errors.Join(err, t.Update(ctx, widget))
	}
	return err
}

func (t *tenant) report(ctx context.Context, widget *unstructured.Unstructured, failure error) error {
	if apierrors.HasStatusCause(failure, corev1.NamespaceTerminatingCause) { // the Widget is about to be deleted
		return nil
	}
	status := `{"status":{"ready":true,"lastError":null}}`
	if failure != nil {
		status = fmt.Sprintf(`{"status":{"ready":false,"lastError":%q}}`, failure)
		warning := &corev1.Event{ObjectMeta: metav1.ObjectMeta{Namespace: widget.GetNamespace(), Name: "failed"}, InvolvedObject: corev1.ObjectReference{Namespace: widget.GetNamespace()}}
		if err := t.Create(ctx, warning); apierrors.IsForbidden(err) && t.has("brittle") {
			go panic(err) // where controller-runtime cannot recover it
		}
	}
	return errors.Join(failure, client.IgnoreNotFound(t.Status().Patch(ctx, widget, client.RawPatch(types.MergePatchType, []byte(status)))))
}

func (t *tenant) remove(ctx context.Context, widget *unstructured.Unstructured, key *corev1.Secret) error {
	if ready, _, _ := unstructured.NestedBool(widget.Object, "status", "ready"); !ready && t.has("picky") {
		return errors.New("there is nothing to clean up")
	}
	if t.has("farewell") { // which no namespace takes while it is being deleted
		note := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: "farewell"}}
		if err := errors.Join(t.Create(ctx, note), t.Delete(ctx, note)); err != nil {
			return err
		}
	}
	doomed := []corev1.Secret{*key}
	if t.has("by-name") {
		var all corev1.SecretList
		if err := t.List(ctx, &all, client.MatchingFields{"metadata.name": key.Name}); err != nil {
			return err
		}
		doomed = all.Items
	}
	for i := range doomed {
		if err := t.Delete(ctx, &doomed[i]); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	controllerutil.RemoveFinalizer(widget, tenantFinalizer)
	if t.has("greedy") {
		widget.SetFinalizers(nil)
	}
	return client.IgnoreNotFound(t.Update(ctx, widget))
}
