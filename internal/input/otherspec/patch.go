package otherspec

import (
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-openapi/jsonpointer"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/printable"
)

// This file reads and applies the JSON Patches in which changes are written.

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

// Versions returns an object as it is after each of some JSON Patches.
func Versions(patches []string, object *unstructured.Unstructured) (versions []*unstructured.Unstructured, err error) {
	for _, patch := range patches {
		object, err = Apply(patch, object)
		if err != nil {
			return nil, err
		}
		versions = append(versions, object)
	}
	return versions, nil
}

// Join returns the one JSON Patch that does what several do in turn.
func Join(patches []string) string {
	var all jsonpatch.Patch
	for _, patch := range patches {
		operations, _ := jsonpatch.DecodePatch([]byte(patch)) // Apply reports one that cannot be read
		all = append(all, operations...)
	}
	return string(printable.JSON(all))
}

// Overlap reports whether one of two JSON Patches could undo the other, or move what it changes: it writes the same field, one around
// that, or an item of the same list.
func Overlap(a, b string) bool {
	return slices.ContainsFunc(extents(a), func(x string) bool {
		return slices.ContainsFunc(extents(b), func(y string) bool { return strings.HasPrefix(x, y) || strings.HasPrefix(y, x) })
	})
}

// extents returns the pointer, with a slash after it, of each field that a patch writes. For a whole item it is that of the list.
func extents(patch string) (pointers []string) {
	operations, _ := jsonpatch.DecodePatch([]byte(patch)) // Apply reports one that cannot be read
	for _, o := range operations {
		pointer, _ := o.Path()
		if parent := strings.TrimRight(pointer, "-0123456789"); strings.HasSuffix(parent, "/") {
			pointers = append(pointers, parent)
		} else {
			pointers = append(pointers, pointer+"/")
		}
	}
	return pointers
}
