package analysis

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestAFailureThatOnlyOneRunWithNoFaultShowsTellsOfNone(t *testing.T) {
	g, widget := NewWithT(t), record.Ref{Resource: "widgets.example.com", Kind: "Widget", Name: "w", UID: "w"}
	saying := func(message string) *record.Record {
		version := record.Version{At: 1, Ref: widget, Content: map[string]any{"status": map[string]any{"lastError": message}}}
		return &record.Record{End: 2, Applied: []record.Ref{widget}, Versions: []record.Version{version}}
	}
	fine, early := saying("fine"), saying("cannot find the statefulset")
	clean := CleanRuns{First: fine, Second: fine, Idle: &record.Record{}, Long: fine}
	without := Learn(Terms{}, clean)
	g.Expect(without.FailuresIn(early.Versions[0], FaultSignature{})).To(HaveLen(1))
	g.Expect(without.UsualFailuresIn(early)).To(BeEmpty())

	clean.Probes = []*record.Record{early}
	with := Learn(Terms{}, clean)
	g.Expect(with.FailuresIn(early.Versions[0], FaultSignature{})).To(BeEmpty())

	without.AddUsual(with.UsualFailuresIn(early)) // as a pin does
	g.Expect(without.FailuresIn(early.Versions[0], FaultSignature{})).To(BeEmpty())
}
