// Package controller reconciles Websites.
package controller

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	examplev1 "github.com/telltale/telltale/examples/operator/api/v1"
)

// WebsiteReconciler gives each Website a ConfigMap and a Deployment, which are deleted with it.
type WebsiteReconciler struct{ client.Client }

// SetupWithManager registers the reconciler with the manager.
func (r *WebsiteReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&examplev1.Website{}).Owns(&corev1.ConfigMap{}).Owns(&appsv1.Deployment{}).Complete(r)
}

// Reconcile puts every outcome into the Ready condition, errors above all.
func (r *WebsiteReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	site := &examplev1.Website{}
	if err := r.Get(ctx, request.NamespacedName, site); err != nil || site.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	available, err := r.serve(ctx, site)
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, ObservedGeneration: site.Generation}
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err): // the cache is stale, and a retry fixes that
		return ctrl.Result{}, err
	case err != nil:
		ready.Reason, ready.Message = "ReconcileFailed", err.Error()
	case available:
		ready.Status, ready.Reason = metav1.ConditionTrue, "Serving"
	default:
		ready.Reason = "Progressing"
	}
	if meta.SetStatusCondition(&site.Status.Conditions, ready) {
		err = errors.Join(err, r.Status().Update(ctx, site))
	}
	return ctrl.Result{}, err
}

func (r *WebsiteReconciler) serve(ctx context.Context, site *examplev1.Website) (available bool, err error) {
	page := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	if _, err := ctrl.CreateOrUpdate(ctx, r.Client, page, func() error {
		page.Data = map[string]string{"index.html": site.Spec.Page}
		return ctrl.SetControllerReference(site, page, r.Scheme())
	}); err != nil {
		return false, fmt.Errorf("writing the ConfigMap: %w", err)
	}
	server := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	if _, err := ctrl.CreateOrUpdate(ctx, r.Client, server, func() error {
		if server.CreationTimestamp.IsZero() {
			server.Spec = serverSpec(site)
		}
		server.Spec.Template.Spec.Containers[0].Image = site.Spec.Image
		return ctrl.SetControllerReference(site, server, r.Scheme())
	}); err != nil {
		return false, fmt.Errorf("writing the Deployment: %w", err)
	}
	return server.Status.ObservedGeneration == server.Generation && server.Status.AvailableReplicas > 0, nil
}

func serverSpec(site *examplev1.Website) appsv1.DeploymentSpec {
	labels := map[string]string{"example.telltale.dev/website": site.Name}
	page := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: site.Name}}
	return appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "server", VolumeMounts: []corev1.VolumeMount{{Name: "page", MountPath: "/usr/share/nginx/html"}}}},
			Volumes:    []corev1.Volume{{Name: "page", VolumeSource: corev1.VolumeSource{ConfigMap: page}}},
		}},
	}
}
