package sweep

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/toy"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/report"
)

const refusedCreate = "create.create-configmaps.refused"

// toyOptions writes a workload for the toy controller. more is the rest of the workload file.
func toyOptions(t *testing.T, flaws, more string, focus ...string) Options {
	return optionsFor(t, "toy, "+flaws, more, focus...)
}

// optionsFor is toyOptions for any of the controllers that the test binary can be.
func optionsFor(t *testing.T, args, more string, focus ...string) Options {
	t.Parallel()
	return serialOptions(t, args, more, focus...)
}

// serialOptions is optionsFor for a test that cannot run beside others.
func serialOptions(t *testing.T, args, more string, focus ...string) Options {
	g, dir := NewWithT(t), t.TempDir()
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	if !strings.Contains(more, "done:") {
		more += "\ndone: object.status.ready"
	}
	for name, content := range map[string]string{
		"subject.yaml": fmt.Sprintf("{apiVersion: telltale/v1, kind: Subject, command: [%q, %s], crds: [crd.yaml]}", self, args),
		"crd.yaml":     string(toy.CRD),
		"login.yaml":   "{apiVersion: v1, kind: Secret, metadata: {name: login}}",
		"widget.yaml":  "{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}}",
		"toy.yaml":     "apiVersion: telltale/v1\nkind: Workload\nsubject: subject.yaml\napply: [widget.yaml]\n" + more,
	} {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	return Options{Common: engine.Common{Procs: 1, Factor: 0.5, Unannotated: true, Out: filepath.Join(dir, "out")}, Workload: filepath.Join(dir, "toy.yaml"), Focus: focus}
}

// expect sweeps, and checks the exit status and the outcome of each result in the report that is written.
func expect(t *testing.T, o Options, status int, outcomes map[string]report.Outcome) *report.Report {
	t.Helper()
	g := NewWithT(t)
	var output strings.Builder
	got, err := Run(t.Context(), nil, o, &output)
	g.Expect(got, err).To(Equal(status), output.String())
	r, err := report.Read(o.Out)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(judged(t, o.Out)).To(Equal(files(t, o.Out)), "the records give the same reports")
	if outcomes != nil {
		g.Expect(outcomesOf(r)).To(Equal(outcomes), output.String())
	}
	return r
}

func outcomesOf(r *report.Report) map[string]report.Outcome {
	outcomes := map[string]report.Outcome{}
	for _, result := range r.Results {
		outcomes[strings.TrimPrefix(result.ID, "toy/")] = result.Outcome
	}
	return outcomes
}

func last(r *report.Report) report.Result { return r.Results[len(r.Results)-1] }

// sourceLine returns the line of this repository that a finding leads to.
func sourceLine(t *testing.T, finding report.Result) string {
	t.Helper()
	NewWithT(t).Expect(finding.Source).NotTo(BeEmpty(), finding.NoSource)
	code, err := os.ReadFile(filepath.Join("../..", finding.Source[0].File))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return strings.Split(string(code), "\n")[finding.Source[0].Line-1]
}

func TestASoundControllerPassesAndAFaultThatNeverFiresDoesNot(t *testing.T) {
	o := toyOptions(t, "fickle", "", refusedCreate, "*-configmaps.killed", "*-configmaps.lost-reply", "*.delayed", "create.list-nodes.refused")
	r := expect(t, o, report.ExitOK, map[string]report.Outcome{
		"clean": report.Passed, refusedCreate: report.Passed, "create.create-configmaps.killed": report.Passed,
		"create.create-configmaps.lost-reply": report.Passed, "create.watch-widgets-toy.delayed": report.Passed,
		"remake.watch-widgets-toy.delayed": report.Passed, "create.list-nodes.refused": report.Skipped,
	})
	NewWithT(t).Expect(r.Verdict).To(Equal(report.Partial))
	NewWithT(t).Expect(r.Results).To(ContainElement(And(HaveField("Outcome", report.Skipped), HaveField("Optional", true))))
}

func TestSilenceIsOneFindingWithAReplayCommand(t *testing.T) {
	o := toyOptions(t, "silent", "within: {tell: 3s}", refusedCreate, "*-configmaps.failing")
	r := expect(t, o, report.ExitFailed, map[string]report.Outcome{"clean": report.Passed, "tells.create.create-configmaps": report.Failed})
	g, finding := NewWithT(t), last(r)
	g.Expect(r.FindingTrials).To(ConsistOf(HaveField("Evidence", "evidence/toy/"+refusedCreate), HaveField("Evidence", "evidence/toy/create.create-configmaps.failing")))
	fired := finding.Timeline[slices.IndexFunc(finding.Timeline, func(e evidence.Entry) bool { return e.Injected })].Time.Sub(finding.Started)
	g.Expect(finding.Contrast.Trial.Items).To(ContainElement(And(HaveField("Fault", true), HaveField("Seconds", BeNumerically("~", fired.Seconds(), 0.001)))), "one clock")
	g.Expect(finding.Trials).To(ConsistOf(refusedCreate, "create.create-configmaps.failing"))
	g.Expect(finding.Rerun[1:]).To(Equal([]string{"sweep", o.Workload, "--timeout-factor", "0.5",
		"--out", filepath.Join(o.Out, "again/create-create-configmaps-refused"), "--focus", refusedCreate}))
	g.Expect(sourceLine(t, finding)).To(ContainSubstring(`made, err := core.ConfigMaps("default").Create(`))
	g.Expect(finding.Pin[1:]).To(Equal([]string{"pin", o.Out, "tells.create.create-configmaps"}))
	g.Expect(finding.Accept).To(Equal(&report.Acceptance{File: o.Workload, Key: "accepted", IDs: []string{"tells.create.create-configmaps"},
		Command: []string{finding.Pin[0], "accept", o.Out, "tells.create.create-configmaps"}}))
	g.Expect(finding.Contrast.Calls.Items).To(ContainElement(And(HaveField("Call", "create configmaps default/w"), HaveField("Clean", "201"), HaveField("Injected", true))))
	g.Expect(evidence.Read(filepath.Join(o.Out, finding.Evidence))).To(ContainElement(HaveField("Raw", MatchRegexp(
		`"request":{"method":"POST","path":"/api/v1/namespaces/default/configmaps","object":"w"},"reply":{"status":403,"injected":true,"body":{"kind":"Status".*"reason":"Forbidden"`))))
	g.Expect(os.ReadFile(filepath.Join(o.Out, finding.Evidence, "audit.jsonl"))).NotTo(ContainSubstring(`"injected"`))
	g.Expect(finding.Timeline).To(ContainElement(HaveField("Summary", HavePrefix("create configmaps default/w -> 403 (injected)"))))
	g.Expect(filepath.Join(o.Out, finding.Evidence, "timeline.txt")).To(BeARegularFile())
}

func TestAnAcceptedFindingIsAnExpectedFailure(t *testing.T) {
	expect(t, toyOptions(t, "litters", "accepted: {recovers.leftover.*: known}", "clean"), report.ExitOK,
		map[string]report.Outcome{"clean": report.Passed, "recovers.leftover.configmap": report.ExpectedFailure})
}

func TestAPanicIsAFindingThatNoOtherEntryAccepts(t *testing.T) {
	r := expect(t, toyOptions(t, "panics", "accepted: {recovers.*: known}", refusedCreate), report.ExitFailed,
		map[string]report.Outcome{"clean": report.Passed, "crashes.create.create-configmaps": report.Failed})
	NewWithT(t).Expect(last(r).Got).To(And(ContainSubstring("exited with status 2"), ContainSubstring("\n    goroutine ")))
	NewWithT(t).Expect(sourceLine(t, last(r))).To(HaveSuffix("panic(err)"))
}

func TestAnExitThatLogsTheCauseIsLoudEnough(t *testing.T) {
	r := expect(t, toyOptions(t, "exits", "", refusedCreate), report.ExitOK, map[string]report.Outcome{"clean": report.Passed, refusedCreate: report.Passed})
	NewWithT(t).Expect(last(r).Notes).To(ContainElement(ContainSubstring("the subject exits")))
}

func TestATrueClaimThatIsWithdrawnIsNoLie(t *testing.T) {
	o := toyOptions(t, "renews", "within: {recover: 5s}", "create.update-configmaps.refused")
	o.Factor = 1
	expect(t, o, report.ExitFailed, map[string]report.Outcome{"clean": report.Passed, "recovers.create.update-configmaps": report.Failed})
}

func TestShardsThatShowOneFindingMerge(t *testing.T) {
	g, o := NewWithT(t), toyOptions(t, "forgetful", "", refusedCreate, "*-configmaps.failing")
	base, dirs := o.Out, []string{}
	for i, status := range []int{report.ExitFailed, report.ExitOK, report.ExitFailed} { // the second gets neither trial
		o.Shard, o.Out = fmt.Sprint(i+1, "/3"), filepath.Join(base, fmt.Sprint(i))
		dirs = append(dirs, o.Out)
		expect(t, o, status, nil)
	}
	merged, err := report.Merge(dirs, filepath.Join(base, "all"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(merged.Results).To(HaveLen(4))
	g.Expect(last(merged)).To(And(HaveField("ID", "toy/recovers.stale-error"), HaveField("Outcome", report.Failed)))
	g.Expect(last(merged).Trials).To(ConsistOf(refusedCreate, "create.create-configmaps.failing"))
}

func TestACleanRunThatNeverEndsIsAnError(t *testing.T) {
	r := expect(t, toyOptions(t, "idle", "within: {recover: 1s}"), report.ExitError, map[string]report.Outcome{"clean": report.Error})
	NewWithT(t).Expect(last(r).Message).To(ContainSubstring("not done within 500ms: Widget w has no status, on which done gives: no such key: status"))
}

func TestAConditionThatAlwaysHoldsIsAnError(t *testing.T) {
	r := expect(t, toyOptions(t, "", "done: has(object.metadata)"), report.ExitError, map[string]report.Outcome{"clean": report.Error})
	NewWithT(t).Expect(last(r).Message).To(ContainSubstring("done holds as soon as"))
}

func TestABudgetTooShortForAnythingIsNoPass(t *testing.T) {
	o := toyOptions(t, "", "")
	o.Budget = time.Millisecond
	r := expect(t, o, report.ExitError, map[string]report.Outcome{})
	NewWithT(t).Expect(r).To(And(HaveField("Errors", ConsistOf(ContainSubstring("budget ran out during the clean runs"))), HaveField("NotRun", ConsistOf("toy/clean"))))
	NewWithT(t).Expect(r).To(And(HaveField("OutOfBudget", true), HaveField("Resume", ConsistOf(ContainElements(o.Workload, "--out", o.Out, "--resume")))))
}

func TestAFocusThatMatchesNothingIsRefused(t *testing.T) {
	status, err := Run(t.Context(), nil, toyOptions(t, "", "", "create.create-configmap.refused"), &strings.Builder{})
	NewWithT(t).Expect(status).To(Equal(report.ExitUsage))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`did you mean "` + refusedCreate)))
}

func TestAnErrorThatIsDroppedForTheSecondObjectOnlyIsFound(t *testing.T) {
	expect(t, toyOptions(t, "careless", "", "create.create-configmaps*.failing"), report.ExitFailed, map[string]report.Outcome{
		"clean": report.Passed, "create.create-configmaps.failing": report.Passed, "create.create-configmaps@w.failing": report.Passed,
		"no-lie.create.create-configmaps@second": report.Failed,
	})
}

func TestAPullSecretInAStatusIsFoundAndIsInNoFileOfOurs(t *testing.T) {
	g, o := NewWithT(t), toyOptions(t, "blabs", "given: [secret.yaml]", "clean")
	const auth = "cm9ib3Q6cHVsbC1wYXNzLTEyMw=="
	g.Expect(os.WriteFile(filepath.Join(filepath.Dir(o.Workload), "secret.yaml"), []byte(
		`{apiVersion: v1, kind: Secret, metadata: {name: pull}, stringData: {config: '{"auths":{"r.example":{"auth":"`+auth+`"}}}'}}`), 0o600)).To(Succeed())
	r := expect(t, o, report.ExitFailed, map[string]report.Outcome{"clean": report.Passed, "no-leak.status": report.Failed})
	g.Expect(last(r).Got).To(ContainSubstring("[REDACTED:pull/config]"))
	for name := range files(t, o.Out) {
		g.Expect(os.ReadFile(filepath.Join(o.Out, name))).NotTo(ContainSubstring(auth[:20]), name)
	}
}

func TestWhatKubernetesControllersDoIsNotLaidToTheSubject(t *testing.T) {
	expect(t, toyOptions(t, "deploys", "controllerManager: true", "create.create-deployments.lost-reply"), report.ExitOK,
		map[string]report.Outcome{"clean": report.Passed, "create.create-deployments.lost-reply": report.Passed})
}

func TestALevelThatDoesNotExistIsRefused(t *testing.T) {
	o := toyOptions(t, "", "")
	o.Level = "strikt"
	_, err := Run(t.Context(), nil, o, io.Discard)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`did you mean "strict"?`)))
}

func TestADeletionThatHangsIsAFindingAndTheOtherTrialsGoOn(t *testing.T) {
	o := toyOptions(t, "", "within: {recover: 8s}", "*-configmaps.killed")
	held := "{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w, finalizers: [example.com/never]}}"
	NewWithT(t).Expect(os.WriteFile(filepath.Join(filepath.Dir(o.Workload), "widget.yaml"), []byte(held), 0o600)).To(Succeed())
	r := expect(t, o, report.ExitFailed, map[string]report.Outcome{
		"clean": report.Skipped, "create.create-configmaps.killed": report.Passed, "recovers.hanging-deletion": report.Failed,
	})
	NewWithT(t).Expect(last(r).Got).To(ContainSubstring("example.com/never"))
}
