package judge

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/go-openapi/jsonpointer"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/record"
)

var drift = Rule{
	Name: "drift", Sentence: "a child that is deleted or changed is put back, or the object stops saying that all is well",
	check: func(r *record.Record, b *Baseline) []Violation {
		mend, ok := r.Step(record.Running, record.Mend)
		if !ok || mend.Ended-mend.Began < b.Recover || b.Mended(r, mend.Ended) || !b.AllWell(r, mend.Ended) {
			return nil
		}
		v := Violation{
			Cause: r.Trial.Place, Symptom: string(r.Trial.Fault) + " " + r.Victim.Kind, Want: fmt.Sprintf("within %s, %s is put back, or the status tells", b.Recover, r.Victim),
			Got: fmt.Sprintf("it is not, and %s", Standing(r, record.Running, mend.Ended)), Lapse: Lapse{Kind: Unmended, Phase: record.Running},
			Given: chance(mend.Began, mend.Ended),
		}
		if r.Trial.Fault == record.Changed {
			v.Cause, v.Disputed = v.Cause+".changed", "it leaves a change to a child in place"
			v.Got = r.Trial.Field + " stays changed, and " + Standing(r, record.Running, mend.Ended)
		} else if b.firstOutcry(r, echo{}) <= mend.Ended {
			v.Disputed = "it warns of a child that is gone, and its status still says that all is well"
		}
		return []Violation{v}
	},
}

// Mended reports whether, at a moment, the child that was deleted or changed is there as it was. One that a finalizer keeps has never gone.
func (b *Baseline) Mended(r *record.Record, at record.Time) bool {
	before, now := r.Latest(r.Fired), r.Latest(at)
	if victim := now[r.Victim.UID]; !victim.Gone {
		return r.Trial.Fault == record.Deleted || reflect.DeepEqual(FieldOf(victim.Content, r.Trial.Field), FieldOf(before[r.Victim.UID].Content, r.Trial.Field))
	}
	// One that the subject has made since stands in for it, whatever its name.
	return slices.ContainsFunc(slices.Collect(maps.Values(now)), func(v record.Version) bool {
		return v.Kind == r.Victim.Kind && v.Target() == r.Victim.Target() && !v.Gone
	}) || slices.ContainsFunc(b.Children(r, at), func(v record.Version) bool { return v.Kind == r.Victim.Kind && before[v.UID].UID == types.UID("") })
}

// AllWell reports whether, at a moment, all applied objects are done and show no failure.
func (b *Baseline) AllWell(r *record.Record, at record.Time) bool {
	latest := r.Latest(at)
	return !slices.ContainsFunc(r.Applied, func(applied record.Ref) bool {
		return !latest[applied.UID].Done || len(b.failures(latest[applied.UID], echo{})) > 0
	})
}

// Victim returns the child that a trial is to hit.
func (b *Baseline) Victim(r *record.Record) (record.Version, bool) {
	children, wanted := b.Children(r, r.End), r.Trial.Object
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

// Tampering gives a child's field another value.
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
	p, _ := jsonpointer.New(pointer) // they are our own
	value, _, _ := p.Get(content)
	return value
}
