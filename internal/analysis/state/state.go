// Package state describes what a run has changed as a set of facts, learns from two clean runs which of them are stable,
// and compares other runs with those.
package state

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Fact is the value of one field of one object or, with no Path, that the object exists.
type Fact struct {
	Kind, Name, Path, Value string
	// Applied marks the facts of an applied object. They are what the subject reports, and do not count as its effects.
	Applied bool
	// Presence marks the fact that a field has some text, whichever that is.
	Presence bool `json:",omitempty"`
}

// String reads like "ConfigMap shop/web" or "ConfigMap shop/web: data.size = 3".
func (f Fact) String() string {
	object := strings.TrimSpace(f.Kind + " " + f.Name)
	if f.Path == "" {
		return object
	}
	return object + ": " + f.Path + " = " + f.Value
}

// Some effects are seen only as a call, and leave no object.
const (
	// Exec is the Kind of the fact that some command has been run in the pod of that Name.
	Exec = "an exec in the pod"
	// Called begins the Kind of the fact that a service has carried out a write.
	Called = "the call "
)

// OfCall reports whether the fact stands for a call. A repeat of such a call does no visible harm.
func (f Fact) OfCall() bool { return f.Kind == Exec || strings.HasPrefix(f.Kind, Called) }

// fields is Fact without its methods.
type fields Fact

// MarshalText lets a Fact be a key in JSON.
func (f Fact) MarshalText() ([]byte, error) { return json.Marshal(fields(f)) }

// UnmarshalText undoes MarshalText.
func (f *Fact) UnmarshalText(text []byte) error { return json.Unmarshal(text, (*fields)(f)) }

// State counts how many more times each fact holds than before the run. What has been removed counts below zero.
type State map[Fact]int

// Count adds n to a fact's count.
func (s State) Count(f Fact, n int) {
	s[f] += n
	if s[f] == 0 {
		delete(s, f)
	}
}

// Role says how much of an object's status is compared.
type Role int

// The roles.
const (
	// Plain has a status that is not the subject's work.
	Plain Role = iota
	// WithStatus has a status that the subject writes.
	WithStatus
	// Applied is one of the objects that the subject is to act on. Some texts in its status depend on its history, and only their
	// presence is compared.
	Applied
)

// Add counts an object's facts n times.
func (s State) Add(object *unstructured.Unstructured, role Role, n int) {
	fact := Fact{Kind: object.GetKind(), Name: NameOf(object), Applied: role == Applied}
	s.Count(fact, n)
	object = object.DeepCopy()
	for _, field := range []string{"name", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	if role == Plain {
		delete(object.Object, "status")
	}
	flatten("", object.Object, func(path, value string, text bool) {
		fact.Path, fact.Value = path, MaskIDsAndTimes(value)
		if role == Applied && under(path, "status") && text && value != "True" && value != "False" {
			s.Count(Fact{Kind: fact.Kind, Name: fact.Name, Path: path, Value: "<text>", Applied: true, Presence: true}, n)
			if value == "" || dependsOnHistory(path, value) {
				return
			}
		}
		s.Count(fact, n)
	})
}

// NameOf is an object's namespace and name, without what differs from run to run.
func NameOf(object *unstructured.Unstructured) string {
	name := object.GetName()
	if prefix := object.GetGenerateName(); prefix != "" {
		name = prefix + "*"
	}
	return MaskIDsAndTimes(path.Join(object.GetNamespace(), name))
}

// under reports whether a path is field, or inside it.
func under(path, field string) bool {
	rest, ok := strings.CutPrefix(path, field)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Field is a single value inside an object.
type Field struct {
	Path, Value string
	// Text says that it is a string.
	Text bool
}

// SpecHas reports whether a text is the value of a field in an object's spec.
func SpecHas(object *unstructured.Unstructured, text string) (found bool) {
	flatten("spec", object.Object["spec"], func(_, value string, _ bool) { found = found || value == text })
	return found
}

// Status returns the fields of an object's status, by path.
func Status(object *unstructured.Unstructured) (fields []Field) {
	flatten("status", object.Object["status"], func(path, value string, text bool) { fields = append(fields, Field{path, value, text}) })
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Value, b.Value)) })
	return fields
}

// flatten visits each single value inside a JSON value. Items of lists go by their type, name or key, never by position.
func flatten(path string, value any, visit func(path, value string, text bool)) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			flatten(strings.TrimPrefix(path+"."+MaskIDsAndTimes(key), "."), inner, visit)
		}
	case []any:
		for _, item := range value {
			flatten(path+"["+MaskIDsAndTimes(label(item))+"]", item, visit)
		}
	case string:
		visit(path, value, true)
	default:
		visit(path, fmt.Sprint(value), false)
	}
}

func label(item any) string {
	fields, _ := item.(map[string]any)
	for _, key := range []string{"type", "name", "key"} {
		if text, ok := fields[key].(string); ok {
			return text
		}
	}
	return ""
}

var (
	uuid      = regexp.MustCompile(`\b[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b`)
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?`)
	address   = regexp.MustCompile(`127\.0\.0\.1:\d+`)
)

// MaskIDsAndTimes masks the parts of a text that differ in every run: ids, times and ports.
func MaskIDsAndTimes(text string) string {
	if !strings.ContainsAny(text, "0123456789") {
		return text
	}
	return address.ReplaceAllString(timestamp.ReplaceAllString(uuid.ReplaceAllString(text, "<id>"), "<time>"), "<address>")
}

var number = regexp.MustCompile(`\d+`)

// MaskNumbers is the same for two texts that differ only in ids, times and numbers.
func MaskNumbers(text string) string { return number.ReplaceAllString(MaskIDsAndTimes(text), "0") }

// Changed returns the fields, as facts with no value, that differ between two versions of an object.
func Changed(before, after *unstructured.Unstructured) (fields []Fact) {
	values := State{}
	for n, object := range map[int]*unstructured.Unstructured{-1: before, 1: after} {
		flatten("", object.Object, func(path, value string, _ bool) {
			values.Count(Fact{Kind: after.GetKind(), Name: NameOf(after), Path: path, Value: value}, n)
		})
	}
	for fact := range values {
		fact.Value = ""
		fields = append(fields, fact)
	}
	return fields
}
