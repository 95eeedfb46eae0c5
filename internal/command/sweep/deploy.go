package sweep

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/match"
)

// note says something that the user should know of the whole sweep, now and in the report.
func (s *sweep) note(text string) {
	s.Notes = append(s.Notes, text)
	s.Console.Progress(text)
}

// fit makes a sample, as operators ship them, into a workload.
func (s *sweep) fit(w *workload.File, m *install.Manifest) {
	var own, others []*unstructured.Unstructured
	for _, o := range w.Apply {
		if m.CRD(o.GroupVersionKind().GroupKind()) != nil {
			own = append(own, o)
		} else {
			others = append(others, o)
		}
	}
	if len(own) == 0 {
		return
	}
	if len(others) > 0 && w.Done == "" {
		w.Given, w.Apply = append(w.Given, others...), own
		s.note("given, and not applied, for not being of the operator's kinds: " + match.List(others, "", func(o *unstructured.Unstructured) string { return o.GetKind() + " " + o.GetName() }))
	}
	engine.House(m, own, slices.Concat(w.Given, w.Apply, w.Update), s.note)
}
