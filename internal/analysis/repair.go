package analysis

import (
	"encoding/base64"
	"maps"
	"reflect"
	"slices"

	"github.com/go-openapi/jsonpointer"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// Mended reports whether the child that was deleted or changed has been restored by a moment. A deleted child that a finalizer still
// holds counts as restored.
func (b *Baseline) Mended(r *record.Record, at record.Time) bool {
	before, now := r.Latest(r.Fault.Fired), r.Latest(at)
	if victim := now[r.Fault.Victim.UID]; !victim.Gone {
		return r.Fault.Field == "" || reflect.DeepEqual(FieldOf(victim.Content, r.Fault.Field), FieldOf(before[r.Fault.Victim.UID].Content, r.Fault.Field))
	}
	// A new object of the same kind that the subject has made counts as a replacement, whatever its name.
	return slices.ContainsFunc(slices.Collect(maps.Values(now)), func(v record.Version) bool {
		return v.Kind == r.Fault.Victim.Kind && v.Target() == r.Fault.Victim.Target() && !v.Gone
	}) || slices.ContainsFunc(b.Children(r, at), func(v record.Version) bool {
		return v.Kind == r.Fault.Victim.Kind && before[v.UID].UID == types.UID("")
	})
}

// AllWell reports whether, at a moment, all applied objects are done and show no failure.
func (b *Baseline) AllWell(r *record.Record, at record.Time) bool {
	latest := r.Latest(at)
	return !slices.ContainsFunc(r.Applied, func(applied record.Ref) bool {
		return !latest[applied.UID].Done || len(b.FailuresIn(latest[applied.UID], FaultSignature{})) > 0
	})
}

// Victim returns the child that a trial is to hit.
func (b *Baseline) Victim(r *record.Record) (record.Version, bool) {
	children, wanted := b.Children(r, r.End), r.Fault.Object
	i := slices.IndexFunc(children, func(v record.Version) bool {
		return v.Kind == wanted.Kind && (wanted.Name == "" || state.NameOf(v.Object()) == wanted.Name)
	})
	if i < 0 {
		return record.Version{}, false
	}
	return children[i], true
}

// Changeable returns the JSON pointer of a field that the subject sets alike in two runs, and that may be changed, if a child has one.
func Changeable(first, second record.Version) string {
	var pointers []string
	if data, _ := first.Content["data"].(map[string]any); first.Content["immutable"] != true {
		for _, key := range slices.Sorted(maps.Keys(data)) {
			pointers = append(pointers, "/data/"+jsonpointer.Escape(key))
		}
	}
	for _, pointer := range append(pointers, "/spec/template/spec/containers/0/image", "/spec/ports/0/port") {
		if value := FieldOf(first.Content, pointer); value != nil && reflect.DeepEqual(value, FieldOf(second.Content, pointer)) {
			return pointer
		}
	}
	return ""
}

// Replacement is an operation of a JSON patch.
type Replacement struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// Tampering returns the patch operation that gives a child's field another value.
func Tampering(child *unstructured.Unstructured, pointer string) Replacement {
	change := Replacement{"replace", pointer, "changed"}
	if number, ok := FieldOf(child.Object, pointer).(int64); ok {
		change.Value = number ^ 2
	} else if child.GetKind() == "Secret" {
		change.Value = base64.StdEncoding.EncodeToString([]byte("changed"))
	}
	return change
}

// FieldOf returns the value at a JSON pointer, or nil.
func FieldOf(content map[string]any, pointer string) any {
	p, _ := jsonpointer.New(pointer) // the caller must pass a valid pointer
	value, _, _ := p.Get(content)
	return value
}
