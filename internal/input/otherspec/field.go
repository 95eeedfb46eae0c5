package otherspec

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/telltale/telltale/internal/printable"
)

// field is a place in a spec: a property of an object, or the first item of a list.
type field struct {
	*schema
	parent *field
	// key is the name of a property. It is empty for an item.
	key string
	// value is the one that the sample has or, if inSample is not set, the default.
	value              any
	inSample, required bool
	// others are the values that the other samples have.
	others []any
}

// specOf returns the field spec of an object.
func specOf(object *unstructured.Unstructured, spec *schema, samples []*unstructured.Unstructured) *field {
	root := &field{schema: &schema{Properties: map[string]schema{"spec": *spec}, Required: []string{"spec"}}, value: object.Object, inSample: true}
	for _, sample := range samples {
		if sample.GroupVersionKind() == object.GroupVersionKind() {
			root.others = append(root.others, sample.Object)
		}
	}
	return root.property("spec")
}

func (f *field) property(key string) *field {
	props := f.Properties[key]
	inner := &field{schema: &props, parent: f, key: key, value: asMap(f.value)[key], required: slices.Contains(f.Required, key)}
	inner.inSample = f.inSample && inner.value != nil
	if inner.value == nil && props.Default != nil {
		inner.value = decode(props.Default.Raw)
	}
	for _, other := range f.others {
		if value := asMap(other)[key]; value != nil {
			inner.others = append(inner.others, value)
		}
	}
	return inner
}

func (f *field) firstItem() *field {
	inner := &field{schema: f.Items.Schema, parent: f, required: true}
	if items := asList(f.value); len(items) > 0 {
		inner.value, inner.inSample = items[0], f.inSample
	}
	for _, other := range f.others {
		inner.others = append(inner.others, asList(other)...)
	}
	return inner
}

func (f *field) isItem() bool { return f.parent != nil && f.parent.Type == "array" }

// pointer is its JSON pointer.
func (f *field) pointer() string {
	switch {
	case f.parent == nil:
		return ""
	case f.isItem():
		return f.parent.pointer() + "/0"
	}
	return f.parent.pointer() + "/" + jsonpointer.Escape(f.key)
}

// keys are those that lead to it from the spec.
func (f *field) keys() []string {
	switch {
	case f.parent == nil || f.parent.parent == nil:
		return nil
	case f.isItem():
		return f.parent.keys()
	}
	return append(f.parent.keys(), f.key)
}

// words are those of its name, in lower case and with spaces between them. An item has the name of its list.
func (f *field) words() string {
	if f.isItem() {
		return f.parent.words()
	}
	return strings.Join(printable.Words(f.key), " ")
}

// operation is one of a JSON Patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitzero"`
}

// set returns the operations that give the field a value. What the sample lacks around it is added, with what that requires, and
// each switch named enabled beside it or above it is turned on.
func (f *field) set(value any) []operation {
	switch p := f.parent; {
	case p.inSample && f.isItem() && f.inSample:
		return append(f.enabling(), operation{"replace", f.pointer(), value})
	case p.inSample:
		return append(f.enabling(), operation{"add", f.pointer(), value})
	case f.isItem():
		return p.set([]any{value})
	default:
		around := maps.Clone(asMap(p.value))
		if around == nil {
			around = p.leastObject()
		}
		if key := f.switchBeside(); key != "" {
			around[key] = true
		}
		around[f.key] = value
		return p.set(around)
	}
}

// enabling returns the operations that turn on the switches beside a field whose parent is in the sample, and beside those above it.
func (f *field) enabling() (operations []operation) {
	for ; f.parent != nil; f = f.parent {
		if key := f.switchBeside(); key != "" {
			operations = append(operations, operation{"add", f.parent.property(key).pointer(), true})
		}
	}
	return operations
}

// switchBeside returns the name of a switch that is off, and without which the field is likely to have no effect.
func (f *field) switchBeside() string {
	for _, key := range []string{"enabled", "enable"} {
		if f.key != key && f.parent.Properties[key].Type == "boolean" && f.parent.property(key).value != true {
			return key
		}
	}
	return ""
}

func asMap(value any) map[string]any {
	m, _ := value.(map[string]any)
	return m
}

func asList(value any) []any {
	list, _ := value.([]any)
	return list
}

// decode reads JSON that is known to be valid. Whole numbers become int64, as in an object.
func decode(data []byte) (value any) {
	_ = kjson.Unmarshal(data, &value)
	return value
}
