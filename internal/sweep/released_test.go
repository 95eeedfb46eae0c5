package sweep

import (
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/report"
)

// The files in testdata/released were read or written by release 3edcfde. The reports are the two shards of sweepReleased.
var releasedShards = []string{"testdata/released/shard-1", "testdata/released/shard-2"}

func sweepReleased(t *testing.T, shard string) (dir string) {
	self, err := os.Executable()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	o := Options{
		Common: engine.Common{Procs: 1, Factor: 0.5, Out: t.TempDir()}, Workload: "testdata/released/workload.yaml", Build: engine.Build{Binary: self},
		Shard: shard, Focus: []string{refusedCreate, "*-configmaps.failing", "*-configmaps.killed", "*-configmaps.lost-reply"},
	}
	expect(t, o, report.ExitOK, nil)
	return o.Out
}

func TestAReleasedWorkloadKeepsItsIDsAndAcceptedFindings(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	dirs := []string{sweepReleased(t, "1/2"), sweepReleased(t, "2/2")}
	now, err := report.Merge(dirs, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	then, err := report.Merge(releasedShards, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(outcomesOf(now)).To(Equal(outcomesOf(then)))
	// That release planned a conflict for a patch with no precondition, which cannot meet one.
	const impossible = "toy/create.patch-widgets-toy-status.conflict"
	possible := slices.DeleteFunc(slices.Clone(then.NotRun), func(id string) bool { return id == impossible })
	g.Expect(now.NotRun).To(And(ContainElements(possible), Not(ContainElement(impossible))), "the rest of the plan")

	// That release dealt the trials differently, so one of its shards and one of ours would not cover the plan.
	for i, dir := range dirs {
		mixed := slices.Clone(releasedShards)
		mixed[i] = dir
		g.Expect(report.Merge(mixed, t.TempDir())).Error().To(MatchError(And(ContainSubstring(then.Telltale), ContainSubstring("run every shard with the same release"))))
	}
}

func TestReleasedShardReportsMerge(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	merged, err := report.Merge(releasedShards, out)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Write(out, merged)).To(Succeed())
	g.Expect(outcomesOf(merged)).To(Equal(map[string]report.Outcome{
		"clean.shard-1": report.Passed, "clean.shard-2": report.Passed,
		"tells.create.create-configmaps": report.ExpectedFailure, "recovers.leftover.configmap": report.ExpectedFailure,
		"create.create-configmaps.killed": report.Passed, "create.create-configmaps.lost-reply": report.Passed,
	}))
	g.Expect(last(merged).Trials).To(ConsistOf(refusedCreate, "create.create-configmaps.failing"))
}
