package plan

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

func TestTheSubjectsOwnWatchesAreEndedInEachPhase(t *testing.T) {
	g, clean := NewWithT(t), calling([]record.Call{api("watch", "pods")}, record.Create, record.Delete)
	g.Expect(only(watches, clean, &analysis.Baseline{}).Trials).To(BeEmpty(), "it has no watch while nothing is applied")

	p := only(watches, clean, analysis.Learn(analysis.Terms{}, analysis.CleanRuns{First: clean, Second: clean, Idle: clean, Long: clean}))
	g.Expect(namesOf(p)).To(ConsistOf("create.watches.broken", "create.watches.expired", "create.watches.initializing",
		"delete.watches.broken (strict)", "delete.watches.expired", "delete.watches.initializing (strict)"))
	g.Expect(stepsOf(t, p, "delete.watches.expired")).To(Equal("submit create, done, quiet, " +
		"ready, {effect: expired}, submit delete, fired, cut all, lift all, watching, done, quiet, clean-state"))
	g.Expect(stepsOf(t, p, "create.watches.initializing")).To(HavePrefix("ready, {effect: initializing}, submit create, fired, cut all, refusals, lift all, watching, done"))
}
