package sweep

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
)

// withBase has the subject and the base be two builds of one of the test binary's controllers.
func withBase(t *testing.T, args, baseArgs, more string, focus ...string) Options {
	g, o := NewWithT(t), toyOptions(t, "", more, focus...)
	dir := filepath.Dir(o.Workload)
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	o.Binary, o.Base = filepath.Join(dir, "new"), filepath.Join(dir, "old")
	g.Expect(os.WriteFile(o.Binary, fmt.Appendf(nil, "#!/bin/sh\nexec %q %s\n", self, args), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(o.Base, fmt.Appendf(nil, "#!/bin/sh\nexec %q %s\n", self, baseArgs), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "subject.yaml"), []byte(`{apiVersion: telltale/v1, kind: Subject, command: ["${BINARY}"], crds: [crd.yaml]}`), 0o600)).To(Succeed())
	return o
}

func TestOnlyAFindingThatTheBaseLacksFails(t *testing.T) {
	r := expect(t, withBase(t, "toy silent litters", "toy silent", "within: {tell: 3s}", refusedCreate), report.ExitFailed, map[string]report.Outcome{
		"clean": report.Passed, "tells.create.create-configmaps": report.ExpectedFailure, "recovers.leftover.configmap": report.Failed,
	})
	NewWithT(t).Expect(r.Results[1:]).To(HaveExactElements(HaveField("Old", false), And(HaveField("Old", true), HaveField("Accept", BeNil()))))
}

func TestABaseThatDoesNotWorkExcusesNothing(t *testing.T) {
	r := expect(t, withBase(t, "toy litters", "toy idle", "within: {recover: 8s}", "*.upgraded"), report.ExitFailed,
		map[string]report.Outcome{"clean": report.Passed, "recovers.leftover.configmap": report.Failed})
	NewWithT(t).Expect(r.Results[0].Notes).To(ContainElement(HavePrefix("every finding counts as new")))
}

func TestAnUpgradeMustEndAsTheSubjectWouldHaveMadeIt(t *testing.T) {
	const upgrade = "running.base.upgraded"
	t.Parallel()
	t.Run("the same", func(t *testing.T) {
		expect(t, withBase(t, "toy", "toy", "", upgrade), report.ExitOK, map[string]report.Outcome{"clean": report.Passed, upgrade: report.Passed})
	})
	t.Run("left as it was", func(t *testing.T) {
		r := expect(t, withBase(t, "toy", "toy careless", "", upgrade), report.ExitFailed,
			map[string]report.Outcome{"clean": report.Passed, "recovers.upgraded.configmap": report.Failed})
		NewWithT(t).Expect(last(r)).To(And(HaveField("Headline", "After the upgrade, ConfigMap default/second is still there"), HaveField("Pin", BeEmpty())))
	})
}

func TestABaseThatCannotBeRunIsRefused(t *testing.T) {
	o := withBase(t, "toy", "toy", "")
	o.Base += "-absent"
	status, err := Run(t.Context(), nil, o, io.Discard)
	NewWithT(t).Expect(status).To(Equal(report.ExitUsage))
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp("^--base: .*old-absent")))
}
