package conformance_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/command/catalog"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/stage"
)

func TestSelect(t *testing.T) {
	for _, c := range []struct {
		choice          engine.Choice
		cases, notRun   int
		first, firstsOf string
	}{
		{engine.Choice{Level: stage.Core}, 39, 0, "watch-cache/watch-rejected", "reference-watch-cache"},
		{engine.Choice{Level: stage.Strict}, 66, 0, "watch-cache/watch-rejected", "reference-watch-cache"},
		{engine.Choice{Level: stage.Core, Subjects: []string{"medik8s"}, Binary: "m"}, 14, 0, "node-maintenance/lifecycle-events", "medik8s"},
		{engine.Choice{Level: stage.Core, Subjects: []string{"kubernetes"}, Suites: []string{"infra-errors", "watch-cache"}}, 25, 0, "watch-cache/watch-rejected", "kubernetes"},
		{engine.Choice{Level: stage.Core, Focus: []string{"infra-errors/bad-password"}}, 1, 38, "infra-errors/bad-password", "reference-infra-errors"},
		{engine.Choice{Level: stage.Core, Focus: []string{"*lockout"}, Suites: []string{"infra-errors"}}, 1, 14, "infra-errors/no-lockout", "reference-infra-errors"},
		{engine.Choice{Level: stage.Core, Focus: []string{"recovers", "*/recovers"}}, 2, 37, "watch-cache/recovers", "reference-watch-cache"},
	} {
		g := NewWithT(t)
		selection, err := conformance.Select(catalog.Suites(), c.choice, plane.Envtest)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect([]int{len(selection.Cases), len(selection.NotRun)}).To(Equal([]int{c.cases, c.notRun}), "%+v", c.choice)
		g.Expect([]string{selection.Cases[0].ID(), selection.Cases[0].Subject.Name}).To(Equal([]string{c.first, c.firstsOf}))
	}
}
