package sweep

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
)

var podTrials = []string{
	"running.statefulset-db.unready", "running.statefulset-db.crash-looping", "running.statefulset-db.pending", "running.statefulset-db.pod-deleted",
	"running.subject.restarted",
}

func TestASoundControllerFollowsItsPodsAndRestartsWithoutHarm(t *testing.T) {
	want := map[string]report.Outcome{"clean": report.Passed}
	for _, name := range podTrials {
		want[name] = report.Passed
	}
	expect(t, optionsFor(t, "database", "controllerManager: true", podTrials...), report.ExitOK, want)
}

func TestEachFaultOnPodsAndTheRestartFindTheirFlaws(t *testing.T) {
	o := optionsFor(t, "database, stays-ready, replaces-twice, new-password", "controllerManager: true\nwithin: {recover: 20s}", podTrials...)
	r := expect(t, o, report.ExitFailed, map[string]report.Outcome{
		"clean": report.Passed, "drift.running.statefulset-db.pods": report.Failed, "churn.replaced.running.statefulset-db": report.Failed,
		"churn.restart.secret": report.Failed,
	})
	NewWithT(t).Expect(r.Results).To(ContainElement(And(HaveField("ID", HaveSuffix(".pods")), HaveField("Trials", HaveLen(3)))))
}
