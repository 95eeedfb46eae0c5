package analysis

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// Rewrite is a change to a part of a child, which Path names as in "data.password" or "spec.template".
type Rewrite struct {
	// Child is the first version with the change.
	Child record.Version
	Path  string
}

func (w Rewrite) sameAs(other Rewrite) bool {
	return w.Child.UID == other.Child.UID && w.Path == other.Path
}

// RewritesAfterRestart returns what has changed in the data and the specs of the children since the fault restarted the subject, even if
// it was changed back. It leaves out what also changed in the time at rest before that, since a timer does so.
func (b *Baseline) RewritesAfterRestart(r *record.Record) []Rewrite {
	rest, _ := r.Step(record.Create, record.Rest)
	usual := b.rewritesIn(r, rest.Began, rest.Ended)
	return slices.DeleteFunc(b.rewritesIn(r, r.Fault.Fired, r.End), func(w Rewrite) bool {
		return slices.ContainsFunc(usual, w.sameAs) || state.Norm{Ignore: b.Ignore}.Ignores(w.Path)
	})
}

func (b *Baseline) rewritesIn(r *record.Record, from, to record.Time) (all []Rewrite) {
	children := map[types.UID]record.Version{}
	for _, child := range b.Children(r, from) {
		if !(record.Call{Resource: child.Resource}).OnLease() {
			children[child.UID] = child
		}
	}
	for _, v := range r.Until(to)[len(r.Until(from)):] {
		for _, part := range []string{"data", "spec"} {
			old, _ := children[v.UID].Content[part].(map[string]any)
			now, _ := v.Content[part].(map[string]any)
			for _, key := range slices.Sorted(maps.Keys(old)) {
				if w := (Rewrite{v, part + "." + key}); !reflect.DeepEqual(old[key], now[key]) && !slices.ContainsFunc(all, w.sameAs) {
					all = append(all, w)
				}
			}
		}
	}
	return all
}
