package report

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/tidwall/gjson"

	"github.com/telltale/telltale/internal/printable"
)

// sarifRun writes a report, checks report.sarif against the schema of SARIF 2.1.0, and returns its one run.
func sarifRun(t *testing.T, dir string, r *Report) gjson.Result {
	g := NewWithT(t)
	g.Expect(Write(dir, r)).To(Succeed())
	text := contents(t, dir, sarifFile)
	log, err := sarif.FromString(text, sarif.WithStrictValidation())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(log.Validate()).To(Succeed())
	g.Expect([]byte(text)).To(MatchJSON(printable.JSON(log)), "what was validated is what was written")
	g.Expect(log.Runs).To(HaveLen(1))
	return gjson.Get(text, "runs.0")
}

func TestSARIFLeadsToTheCode(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	run := sarifRun(t, dir, rankedReport(t, dir))
	const place = "physicalLocation.[artifactLocation.uri,region.startLine]"
	for query, want := range map[string]string{
		"results.#.[ruleId,level,baselineState]": `[["no-harm","error"],["tells","error"],["recovers","note"],["churn","warning","unchanged"]]`,
		"results.#.locations.0." + place: `[["internal/my%20widget.go",42],["test/my%20workload.yaml",1],["test/my%20workload.yaml",1],` +
			`["test/my%20workload.yaml",1]]`,
		"results.0.codeFlows.0.threadFlows.0.locations.#.location." + place: `[["internal/controller.go",7],["internal/my%20widget.go",42]]`,
		"results.#.suppressions":                       `[[{"kind":"external","status":"accepted","justification":"never cleared"}]]`,
		"tool.driver.rules.#.id":                       `["no-harm","tells","recovers","churn"]`,
		"results.#.ruleIndex":                          `[0,1,2,3]`,
		"tool.driver.rules.#(help.text==\"\")#":        `[]`,
		"invocations.0.[executionSuccessful,exitCode]": `[true,1]`,
	} {
		g.Expect(run.Get(query).Raw).To(MatchJSON(want), query)
	}
	g.Expect(run.Get("results.0.message.text").Str).To(And(HavePrefix("Widget w has lost its Secret {{a}}.\n"), ContainSubstring("toy/no-harm.create@a")))
}

func TestAFingerprintBelongsToOneFindingWhereverItsCodeMoves(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	fingerprints := func(r *Report) map[string]bool {
		all := map[string]bool{}
		for _, print := range sarifRun(t, dir, r).Get("results.#.partialFingerprints.primaryLocationLineHash").Array() {
			all[print.Str] = true
		}
		return all
	}
	r := rankedReport(t, dir)
	before := fingerprints(r)
	r.Results[4].Source[0].Line, r.Results[0].Got = 99, "something else"
	g.Expect(fingerprints(r)).To(And(Equal(before), HaveLen(4)))
}

func TestSARIFOfOtherEndings(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	run := sarifRun(t, dir, &Report{Sweep: true, Errors: []string{"etcd did not start"}})
	g.Expect(run.Get("[results,invocations.0.executionSuccessful,invocations.0.toolExecutionNotifications.#.message.text]").Raw).To(
		MatchJSON(`[[],false,["etcd did not start"]]`))

	run = sarifRun(t, dir, sweptReport(t, dir, 0))
	g.Expect(run.Get("results.0.locations.0.physicalLocation.artifactLocation.uri").Str).To(Equal("my%20workload.yaml"))

	run = sarifRun(t, dir, hostileSweep(t, dir))
	g.Expect(run.Get("results.0.message.text").Str).To(And(ContainSubstring("![x] (x)"), Not(ContainSubstring("\x1b"))))

	g.Expect(Prepare(dir)).To(Succeed())
	g.Expect(Write(dir, &Report{Results: results(Passed)})).To(Succeed())
	_, err := os.Stat(filepath.Join(dir, sarifFile))
	g.Expect(err).To(MatchError(os.ErrNotExist))
}

func TestAMergedFindingOfTwoVersionsIsOneAlert(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	merged := mergedSweep(t, out)
	g.Expect(sarifRun(t, out, merged).Get("results.#.locations.0.physicalLocation.artifactLocation.uri").Value()).To(
		And(HaveLen(4), ContainElement("test/my%20workload.yaml")))
	g.Expect(merged.Resume).To(HaveExactElements(ContainElement("out-v1.36.0")), "only the sweep that has not finished")
	g.Expect(merged.FindingTrials).To(And(HaveLen(4), HaveEach(HaveField("Evidence", MatchRegexp(`^evidence/\d-v1`)))))
}
