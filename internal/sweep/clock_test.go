package sweep

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
)

const (
	outageOfCreate = "create.create-configmaps.outage"
	killedAtCreate = "create.create-configmaps.killed"
	hourAtRest     = "running.rest.hour"
	inRealTime     = "the sweep runs in real time"
)

func needsLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("time skips only on Linux")
	}
}

func notesOf(r *report.Report) (notes []string) {
	for _, result := range r.Results {
		notes = append(notes, result.Notes...)
	}
	return notes
}

// recordsOf returns the records of a sweep that has ended, by the names of their runs.
func recordsOf(t *testing.T, o Options) map[string]*record.Record {
	g, records := NewWithT(t), map[string]*record.Record{}
	l, err := reopen(o.Out)
	g.Expect(err).NotTo(HaveOccurred())
	for _, e := range l.Entries {
		records[e.name()], err = loadRecord(l.dir, e.name(), l.Terms)
		g.Expect(err).NotTo(HaveOccurred())
	}
	return records
}

// expectRealTime checks that a sweep has skipped no time, and has planned no hour at rest.
func expectRealTime(t *testing.T, o Options) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(recordsOf(t, o)).To(HaveEach(And(HaveField("SkipsTime", false), HaveField("Steps", HaveEach(HaveField("Skipped", BeZero()))))))
	l, err := reopen(o.Out)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(l.places).To(And(HaveKey(outageOfCreate), Not(HaveKey(hourAtRest))))
}

func TestASlowRetryIsANoteAndTimestampsStayInStep(t *testing.T) {
	needsLinux(t)
	const killed = "create.patch-widgets-toy-status.killed" // which comes after the outage, on the same plane
	g, o := NewWithT(t), toyOptions(t, "slow, punctual", "", refusedCreate, outageOfCreate, killed)
	r := expect(t, o, report.ExitOK, map[string]report.Outcome{
		"clean": report.Passed, refusedCreate: report.Passed, outageOfCreate: report.Passed, killed: report.Passed,
	})
	started := map[string]time.Time{}
	for _, result := range r.Results {
		started[result.ID] = result.Started
	}
	g.Expect(started["toy/"+killed]).To(BeTemporally(">", started["toy/"+outageOfCreate]))
	g.Expect(notesOf(r)).To(ContainElement("it recovers only after about 5 min; --level strict makes a finding of recovers.create.create-configmaps"))
	g.Expect(notesOf(r)).NotTo(ContainElement(ContainSubstring(inRealTime)))
}

func TestGivingUpInAnOutageAndPilingUpAtRestAreFound(t *testing.T) {
	needsLinux(t)
	g, o := NewWithT(t), toyOptions(t, "tires, hoards, punctual", "", outageOfCreate, hourAtRest)
	r := expect(t, o, report.ExitFailed, map[string]report.Outcome{
		"clean": report.Passed, "recovers.create.create-configmaps": report.Failed, "churn.piles-up.configmap": report.Failed,
	})
	g.Expect(r.Results).To(ContainElement(And(HaveField("ID", "toy/churn.piles-up.configmap"), HaveField("Trials", ConsistOf(hourAtRest)))))
	var gaveUp report.Result
	g.Expect(r.Results).To(ContainElement(HaveField("ID", "toy/recovers.create.create-configmaps"), &gaveUp))
	g.Expect(gaveUp.Trials).To(ConsistOf(outageOfCreate))
	g.Expect(os.ReadFile(filepath.Join(o.Out, gaveUp.Evidence, "timeline.txt"))).To(ContainSubstring("was idle, and was skipped"))
	g.Expect(recordsOf(t, o)[outageOfCreate].Faults[0].Lasted()).To(BeNumerically(">=", 30*time.Minute))
}

func TestRealTimeSkipsNothing(t *testing.T) {
	o := toyOptions(t, "", "", killedAtCreate)
	o.RealTime = true
	r := expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed, killedAtCreate: report.Passed})
	NewWithT(t).Expect(notesOf(r)).NotTo(ContainElement(ContainSubstring(inRealTime)), "the user has asked for it")
	expectRealTime(t, o)
}

func TestASubjectThatIsNotAllInGoRunsInRealTime(t *testing.T) {
	needsLinux(t)
	o := toyOptions(t, "", "", "clean")
	rewrite(t, o, "subject.yaml", "command: [", `command: [sh, -c, 'sleep 1000 & "$0" "$@"; exit', `)
	r := expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed})
	NewWithT(t).Expect(notesOf(r)).To(ContainElement(inRealTime + ", since the subject's clock cannot be moved: it is not a Go program"))
	expectRealTime(t, o)
}

func TestAServiceThatIsNotAllInGoKeepsTheSweepInRealTime(t *testing.T) {
	needsLinux(t)
	o := optionsFor(t, "steward", withShop(t, "127.0.0.1:${PORT_1}"), "clean")
	rewrite(t, o, "toy.yaml", "command: [", `command: [sh, -c, 'sleep 1000 & "$$0" "$$@"; exit', `)
	r := expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed})
	NewWithT(t).Expect(notesOf(r)).To(ContainElement(inRealTime + ", since the clock of the service shop cannot be moved: it is not a Go program"))
	expectRealTime(t, o)
}
