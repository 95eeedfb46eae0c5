package plan

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

func TestObjectsAreMadeAgainWhileAWatchedKindLags(t *testing.T) {
	const widgets = "widgets.example.com"
	g, clean := NewWithT(t), calling([]record.Call{
		api("list", widgets), api("watch", widgets), api("watch", "configmaps"), api("watch", "nodes"), api("delete", "configmaps"),
	}, record.Create, record.Delete)
	withChild(withChild(clean, "configmaps", "ConfigMap", "page", nil), "secrets", "Secret", "unwatched", nil)
	p := only(remakes, clean, &analysis.Baseline{})
	g.Expect(namesOf(p)).To(ConsistOf("remake.watch-configmaps.delayed", "remake.watch-widgets-example.delayed"))
	g.Expect(p.LeftOut(true)).To(ContainSubstring(neverStale))
	g.Expect(stepsOf(t, p, "remake.watch-configmaps.delayed")).To(Equal("submit create, done, quiet, " +
		"{verb: watch, resource: configmaps, effect: delayed, by: 3s}, submit delete, done, submit remake, done, quiet, clean-state"))

	clean.Requests[0].AnyVersion = true
	g.Expect(stepsOf(t, only(remakes, clean, &analysis.Baseline{}), "remake.list-widgets-example.stale")).To(Equal(
		"submit create, done, quiet, submit delete, done, quiet, submit remake, done, quiet, " +
			"{verb: list, resource: widgets.example.com, effect: stale}, lift all, done, quiet, clean-state"))
	g.Expect(only(remakes, clean, &analysis.Baseline{Hangs: true}).Trials).To(BeEmpty())
}
