// Package otherspec lists the ways in which a workload's objects can be changed: each field of a spec, from the CRD's schema and the
// samples, and the data of given objects. The same input always gives the same list. It does not know which changes are valid.
package otherspec

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-openapi/jsonpointer"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

type schema = apiextensionsv1.JSONSchemaProps

// MaxChanges is how many changes are listed at most.
const MaxChanges = 200

// List returns the changes of a workload, the likeliest to find something first. The first applied object of a kind stands for all.
func List(w *workload.File, crds []*apiextensionsv1.CustomResourceDefinition) record.SpecChanges {
	var all []record.SpecChange
	if len(w.Update) > 0 {
		all = append(all, record.SpecChange{Field: "update", How: "applied", Rank: math.MinInt16})
	}
	var kinds []string
	for _, applied := range w.Apply {
		spec := specSchema(crds, applied)
		if spec == nil || slices.Contains(kinds, applied.GetKind()) {
			continue
		}
		walk := &walker{object: applied, given: w.Given, depths: map[string][]int{}}
		if len(kinds) > 0 {
			walk.prefix = applied.GetKind() + "."
		}
		walk.visit(specOf(applied, spec, w.Samples))
		all, kinds = append(all, walk.changes...), append(kinds, applied.GetKind())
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

// Apply returns a copy of an object with a JSON Patch applied.
func Apply(patch string, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	operations, err := jsonpatch.DecodePatch([]byte(patch))
	if err != nil {
		return nil, fmt.Errorf("reading the JSON Patch: %w", err)
	}
	data, err := operations.Apply(printable.JSON(object.Object))
	if err != nil {
		return nil, fmt.Errorf("patching the %s: %w", patternOf(object), err)
	}
	patched := &unstructured.Unstructured{}
	return patched, patched.UnmarshalJSON(data)
}

// Describe words what a JSON Patch gives an object, as in "spec.size = 2" or "no spec.labels".
func Describe(patch string) string {
	operations, _ := jsonpatch.DecodePatch([]byte(patch)) // Apply reports one that cannot be read
	var parts []string
	for _, o := range operations {
		pointer, _ := o.Path()
		name := jsonpointer.Unescape(strings.ReplaceAll(strings.TrimPrefix(pointer, "/"), "/", "."))
		if value, err := o.ValueInterface(); err == nil {
			parts = append(parts, name+" = "+printable.Cut(string(printable.JSON(value)), 200))
		} else {
			parts = append(parts, "no "+name)
		}
	}
	return strings.Join(parts, " and ")
}
