package trial_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestEachOfTwoFaultsHasItsOwnHits(t *testing.T) {
	// The steward reads its Secret, creates its ConfigMap and writes its status in each pass, so the faults take turns.
	ran := trialtest.Steward(`
		- fault: {verb: create, resource: configmaps, status: 403, times: 2}
		- fault: {verb: patch, resource: widgets/status, status: 500, times: 3}
		- apply: widget.yaml
		- expect: done`).Record(t)
	g := NewWithT(t)
	g.Expect(ran.Unfired).NotTo(HaveOccurred())
	g.Expect(ran.Record.About(0).Hits()).To(And(HaveLen(2), HaveEach(And(HaveField("Resource", "configmaps"), HaveField("Status", 403)))))
	g.Expect(ran.Record.About(1).Hits()).To(And(HaveLen(3), HaveEach(And(HaveField("Verb", "patch"), HaveField("Status", 500)))))
}

func TestACrashFailsARequirement(t *testing.T) {
	trialtest.Scenario{Subject: "toy, panics", Steps: `
		- fault: {verb: create, resource: configmaps, status: 403}
		- apply: widget.yaml
		- expect: done`}.Fails(t, "the subject does not crash")
}
