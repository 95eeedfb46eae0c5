package env

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/record"
)

// kindsWithGeneration returns the applied kinds whose CRD declares a status.observedGeneration.
func (e *Env) kindsWithGeneration(ctx context.Context) (kinds []string, err error) {
	seen := map[string]bool{}
	for _, applied := range e.Objects.Applied {
		kind := applied.GroupVersionKind()
		if seen[applied.Resource] || !record.CustomGroup(kind.Group) {
			continue
		}
		seen[applied.Resource] = true
		var crd apiextensionsv1.CustomResourceDefinition
		if err := client.IgnoreNotFound(e.Plane.Client.Get(ctx, client.ObjectKey{Name: applied.Resource}, &crd)); err != nil {
			return nil, fmt.Errorf("reading the CRD %s: %w", applied.Resource, err)
		}
		for _, version := range crd.Spec.Versions {
			if version.Name != kind.Version || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
				continue
			}
			if _, declared := version.Schema.OpenAPIV3Schema.Properties["status"].Properties["observedGeneration"]; declared {
				kinds = append(kinds, kind.Kind)
			}
		}
	}
	return kinds, nil
}
