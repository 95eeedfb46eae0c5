package env

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/stage"
)

// createDefaultAccounts stands in for the controller that gives each namespace the ServiceAccount default. It does so for the namespaces
// of the workload's objects, and for those that are made from now on.
func createDefaultAccounts(ctx context.Context, s *stage.Session, objects []Object) error {
	if s.Plane.Has(plane.Controllers) || s.Plane.Kind != plane.Envtest {
		return nil
	}
	// It fails if the account exists, or the namespace does not.
	create := func(namespace string) {
		_ = s.Client.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "default"}})
	}
	needs := map[string]bool{}
	for _, o := range objects {
		if o.Resource == "namespaces" {
			needs[o.GetName()] = true
		} else if o.GetNamespace() != "" {
			needs[o.GetNamespace()] = true
		}
	}
	for _, o := range objects {
		if o.Resource == "serviceaccounts" && o.GetName() == "default" { // the workload has its own
			delete(needs, o.GetNamespace())
		}
	}
	for namespace := range needs {
		create(namespace)
	}
	return onEachChange(ctx, s, "namespaces", "", func(change watch.EventType, namespace *unstructured.Unstructured) {
		if change == watch.Added {
			create(namespace.GetName())
		}
	})
}
