package sweep

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

// The trials of the other things that happen to an object.
const (
	inForeground  = "delete.foreground.held"
	whileDown     = "delete.subject.down"
	deletedEarly  = "delete.early.create-configmaps.refused"
	updatedEarly  = "update.early.create-configmaps.refused"
	withNamesake  = "running.namesake.copy-deleted"
	withNamespace = "running.namespace.terminated"
	withLongName  = "running.name.longest"
	foreignChild  = "running.configmap-w.foreign"
	secondFault   = refusedCreate + "+create-events.refused"
)

// tenantOptions writes a workload with an update for the toy that watches all namespaces.
func tenantOptions(t *testing.T, flaws string, focus ...string) Options {
	o := optionsFor(t, "tenant, "+flaws, "update: [bigger.yaml]\nwithin: {recover: 40s}", focus...)
	for name, size := range map[string]string{"widget.yaml": "small", "bigger.yaml": "big"} {
		widget := "{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: " + size + "}}"
		NewWithT(t).Expect(os.WriteFile(filepath.Join(filepath.Dir(o.Workload), name), []byte(widget), 0o600)).To(Succeed())
	}
	return o
}

func TestASoundControllerGetsThroughTheOtherThingsThatHappenToAnObject(t *testing.T) {
	o := tenantOptions(t, "", inForeground, whileDown, deletedEarly, updatedEarly, withNamesake, withNamespace, withLongName, foreignChild, secondFault)
	o.Level = stage.Strict
	want := map[string]report.Outcome{"clean": report.Passed, refusedCreate: report.Passed}
	for _, name := range o.Focus {
		want[name] = report.Passed
	}
	expect(t, o, report.ExitOK, want)
}

func TestEachOfThoseThingsFindsItsFlaw(t *testing.T) {
	o := tenantOptions(t, "greedy, picky, by-name, swallows, remembers", inForeground, deletedEarly, updatedEarly, withNamesake, withLongName)
	expect(t, o, report.ExitFailed, map[string]report.Outcome{
		"clean": report.Passed, "no-harm.delete.foreground": report.Failed, "recovers.delete.early.create-configmaps": report.Failed,
		"recovers.updated.configmap-data-size": report.Failed, "no-harm.running.namesake": report.Failed, "no-lie.running.name": report.Failed,
	})
}

func TestAMissedDeletionARemadeChildAndACrashOnASecondFaultAreFound(t *testing.T) {
	o := tenantOptions(t, "no-finalizer, remakes, adopts, brittle", inForeground, whileDown, foreignChild, secondFault)
	o.Level = stage.Strict
	r := expect(t, o, report.ExitFailed, map[string]report.Outcome{
		"clean": report.Passed, refusedCreate: report.Passed, "recovers.delete.foreground": report.Failed, "recovers.deleted.secret": report.Failed,
		"no-harm.running.configmap-w": report.Failed, "crashes.create.create-configmaps+create-events": report.Failed,
	})
	g := NewWithT(t)
	g.Expect(r.Plan).To(ContainElement(HaveField("ID", "toy/"+secondFault)))
	g.Expect(r.Results).To(ContainElement(And(HaveField("ID", "toy/crashes.create.create-configmaps+create-events"), HaveField("Trials", ConsistOf(secondFault)))))
}

func TestAFinalizerThatKeepsItsNamespaceFromGoingIsFound(t *testing.T) {
	expect(t, tenantOptions(t, "farewell", withNamespace), report.ExitFailed, map[string]report.Outcome{"clean": report.Passed, "recovers.running.namespace": report.Failed})
}
