package env

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/subject"
)

// deploy gives a trial its own copy of the parts of the subject's manifest that the subject may change. A given object takes the
// place of one of the same name.
func deploy(ctx context.Context, s *stage.Session, given []Object) error {
	m := s.Subject.File.Manifest
	if m == nil {
		return nil
	}
	remove := s.Plane.Network.Add(subject.Services(s.Plane, s.Subject.Programs))
	s.Defer(func(ctx context.Context) error {
		remove()
		return s.Plane.RemoveWebhooks(ctx)
	})
	for _, o := range slices.Concat(unreplaced(m.Settings, given), m.Webhooks) {
		s.Secrets.Learn(o)
		if err := s.Client.Create(ctx, o.DeepCopy()); err != nil {
			return fmt.Errorf("creating %s: %w", o.GetName(), err)
		}
	}
	return nil
}

// unreplaced returns the objects of a manifest that no given object takes the place of.
func unreplaced(shipped []*unstructured.Unstructured, given []Object) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(shipped), func(o *unstructured.Unstructured) bool {
		return slices.ContainsFunc(given, func(g Object) bool { return install.ID(g.Unstructured) == install.ID(o) })
	})
}

// createNamespaces makes the namespaces that a workload gives or uses, once for the plane as the manifest's are. It returns
// the other given objects.
func createNamespaces(ctx context.Context, s *stage.Session, given, applied []Object) (others []Object, err error) {
	for _, o := range given {
		if o.Resource != "namespaces" {
			others = append(others, o)
		} else if err := s.Plane.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(o.DeepCopy()), client.FieldOwner("telltale"), client.ForceOwnership); err != nil {
			return nil, fmt.Errorf("creating %s: %w", o.GetName(), err)
		}
	}
	made := map[string]bool{metav1.NamespaceDefault: true}
	for _, o := range applied {
		if o.Resource == "namespaces" {
			made[o.GetName()] = true
		}
	}
	for _, o := range slices.Concat(others, applied) {
		if name := o.GetNamespace(); !made[name] {
			if err := s.Plane.EnsureNamespace(ctx, name); err != nil {
				return nil, fmt.Errorf("creating the namespace %s: %w", name, err)
			}
			made[name] = true
		}
	}
	return others, nil
}
