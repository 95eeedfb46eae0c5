package sweep

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/match"
)

// note prints a remark about the whole sweep, and keeps it for the report.
func (s *sweep) note(text string) {
	s.Notes = append(s.Notes, text)
	s.Console.Progress(text)
}

// fitSample adapts a sample file, as operators ship them. If the workload has no done, objects that are not of the operator's kinds
// become given objects. If the operator watches one namespace, objects with no namespace move there.
func (s *sweep) fitSample(w *workload.File, m *install.Manifest) {
	isOwn := func(o *unstructured.Unstructured) bool { return m.CRD(o.GroupVersionKind().GroupKind()) != nil }
	own := slices.DeleteFunc(slices.Clone(w.Apply), func(o *unstructured.Unstructured) bool { return !isOwn(o) })
	if len(own) == 0 {
		return
	}
	if len(own) < len(w.Apply) && w.Done == "" {
		others := w.GiveUnless(isOwn)
		s.note("given, and not applied, for not being of the operator's kinds: " + match.List(others, "", func(o *unstructured.Unstructured) string { return o.GetKind() + " " + o.GetName() }))
	}
	engine.DefaultNamespace(m, own, slices.Concat(w.Given, w.Apply, w.UpdatedObjects()), s.note)
}
