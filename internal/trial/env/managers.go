package env

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/telltale/telltale/internal/plane/binaries"
)

func byKubernetes(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == binaries.ControllerManager || entry.Manager == "clusterrole-aggregation-controller"
}

// dropKubernetesWork takes out of an object what Kubernetes' own controllers have written, and its managed fields. It
// reports whether they made the object, and then leaves it whole.
func dropKubernetesWork(o *unstructured.Unstructured) (theirs bool) {
	entries := o.GetManagedFields()
	o.SetManagedFields(nil)
	written, others := fieldpath.NewSet(), false
	for _, entry := range entries {
		fields := fieldpath.NewSet()
		if !byKubernetes(entry) {
			others = others || entry.Subresource == ""
		} else if entry.FieldsV1 != nil && fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) == nil {
			written = written.Union(fields)
		}
	}
	// An object with nothing but a name has no manager until one of them touches it.
	if written.Has(fieldpath.MakePathOrDie("metadata", "generateName")) || !written.Empty() && !others && len(o.GetOwnerReferences()) > 0 {
		return true
	}
	without(o.Object, written)
	return false
}

// without returns a JSON value less the fields of a set, and may change it. The library's own RemoveItems needs the object's schema.
func without(content any, set *fieldpath.Set) any {
	switch content := content.(type) {
	case map[string]any:
		for name, inner := range content {
			element := fieldpath.FieldNameElement(name)
			if below, ok := set.Children.Get(element); ok {
				content[name] = without(inner, below)
			} else if set.Members.Has(element) {
				delete(content, name)
			}
		}
	case []any:
		for element := range set.Members.All() {
			content = slices.DeleteFunc(content, selectedBy(element))
		}
		for element := range set.Children.All() {
			if i := slices.IndexFunc(content, selectedBy(element)); i >= 0 {
				below, _ := set.Children.Get(element)
				content[i] = without(content[i], below)
			}
		}
		return content
	}
	return content
}

// selectedBy returns a test of whether an item of a list is the one that an element of a path stands for.
func selectedBy(element fieldpath.PathElement) func(item any) bool {
	return func(item any) bool {
		if element.Key == nil {
			return element.Value != nil && value.Equals(*element.Value, value.NewValueInterface(item))
		}
		fields, _ := item.(map[string]any)
		return !slices.ContainsFunc(*element.Key, func(key value.Field) bool { return !value.Equals(key.Value, value.NewValueInterface(fields[key.Name])) })
	}
}
