package initialize

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/telltale/telltale/internal/input/install"
)

// reference is a field that names another object. Its namespace and its key may be empty.
type reference struct{ field, kind, name, namespace, key string }

// referenceSuffix matches what Kubernetes' conventions put after a kind in such a field's name, as in secretKeyRef or configMapName.
var referenceSuffix = regexp.MustCompile(`(Key)?(Refs?|References?|Name|Selector)$`)

// walk calls visit for each value in an object but its metadata and its status. key is the name of the field, or of the list, that has it.
func walk(o *unstructured.Unstructured, visit func(field, key string, value any)) {
	var descend func(field, key string, value any)
	descend = func(field, key string, value any) {
		if field == ".metadata" || field == ".status" {
			return
		}
		visit(strings.TrimPrefix(field, "."), key, value)
		switch value := value.(type) {
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				descend(field+"."+name, name, value[name])
			}
		case []any:
			for i, item := range value {
				descend(fmt.Sprintf("%s[%d]", field, i), key, item)
			}
		}
	}
	descend("", "", o.Object)
}

// referencesIn returns what an object of the operator's kinds refers to, as far as the names of its fields tell.
func referencesIn(m *install.Manifest, o *unstructured.Unstructured) (refs []reference) {
	if !isOwn(m, o) {
		return nil
	}
	walk(o, func(field, key string, value any) {
		stem := referenceSuffix.ReplaceAllString(key, "")
		ref := reference{field: field}
		switch value := value.(type) {
		case string:
			// A field such as bucketName, in a Bucket, names what the object stands for.
			if stem != key && kindNamed(m, stem) != o.GetKind() {
				ref.name, ref.kind = value, kindNamed(m, stem)
			}
		case map[string]any:
			if value["optional"] == true {
				return
			}
			ref.name, _ = value["name"].(string)
			ref.namespace, _ = value["namespace"].(string)
			ref.key, _ = value["key"].(string)
			ref.kind, _ = value["kind"].(string)
			if stem == key || ref.kind == "" {
				ref.kind = kindNamed(m, stem)
			}
		}
		builtIn := ref.kind == "ServiceAccount" && ref.name == "default"
		if ref.kind != "" && !builtIn && len(validation.IsDNS1123Subdomain(ref.name)) == 0 {
			refs = append(refs, ref)
		}
	})
	return refs
}

// kindNamed returns the longest kind with which a field's name ends, as tlsSecret does with Secret, or "".
func kindNamed(m *install.Manifest, name string) (found string) {
	kinds := []string{"Secret", "ConfigMap", "ServiceAccount"}
	for _, crd := range m.CRDs {
		kinds = append(kinds, crd.Spec.Names.Kind)
	}
	for _, kind := range kinds {
		if len(kind) > len(found) && strings.HasSuffix(strings.ToLower(name), strings.ToLower(kind)) {
			found = kind
		}
	}
	return found
}

func (r reference) isTo(o *unstructured.Unstructured) bool {
	return o.GetKind() == r.kind && o.GetName() == r.name && (r.namespace == "" || o.GetNamespace() == "" || o.GetNamespace() == r.namespace)
}

// isMissing reports whether neither the installation nor the workload has the object.
func (r reference) isMissing(m *install.Manifest, present []*unstructured.Unstructured) bool {
	return !slices.ContainsFunc(slices.Concat(present, m.Lasting, m.Settings, m.Custom), r.isTo)
}
