// Package otherspec lists the ways in which a workload's objects can be changed: each field of a spec, from the CRD's schema and the
// samples, and the data of given objects. The same input always gives the same list. It does not know which changes are valid.
package otherspec

import (
	"cmp"
	"math"
	"path"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/record"
)

type schema = apiextensionsv1.JSONSchemaProps

// MaxChanges is how many changes are listed at most.
const MaxChanges = 200

// List returns the changes of a workload, the likeliest to find something first. The first object of a kind stands for all.
func List(w *workload.File, crds []*apiextensionsv1.CustomResourceDefinition) record.SpecChanges {
	var all []record.SpecChange
	if len(w.ObjectUpdates()) > 0 {
		all = append(all, record.SpecChange{Field: "update", How: "applied", Rank: math.MinInt16})
	}
	var kinds []string
	for i, object := range slices.Concat(w.Apply, w.Given) {
		spec := specSchema(crds, object)
		if spec == nil || slices.Contains(kinds, object.GetKind()) {
			continue
		}
		walk := &walker{object: object, isGiven: i >= len(w.Apply), given: w.Given, depths: map[string][]int{}}
		if len(kinds) > 0 || walk.isGiven {
			walk.prefix = object.GetKind() + "."
		}
		walk.visit(specOf(object, spec, w.Samples))
		all, kinds = append(all, walk.changes...), append(kinds, object.GetKind())
	}
	for _, given := range w.Given {
		all = append(all, dataChanges(given)...)
	}
	slices.SortStableFunc(all, func(a, b record.SpecChange) int { return cmp.Compare(a.Rank, b.Rank) })
	return record.SpecChanges{All: all[:min(len(all), MaxChanges)], PastLimit: max(len(all)-MaxChanges, 0)}
}

// specSchema returns the schema of an object's spec, or nil.
func specSchema(crds []*apiextensionsv1.CustomResourceDefinition, object *unstructured.Unstructured) *schema {
	kind := object.GroupVersionKind()
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if crd.Spec.Group != kind.Group || crd.Spec.Names.Kind != kind.Kind || version.Name != kind.Version || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
				continue
			}
			if spec, has := version.Schema.OpenAPIV3Schema.Properties["spec"]; has {
				return &spec
			}
		}
	}
	return nil
}

// patternOf names an object as a scenario does.
func patternOf(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + path.Join(object.GetNamespace(), object.GetName())
}
