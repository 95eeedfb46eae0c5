package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/rule"
)

// This file writes a sweep's findings as SARIF 2.1.0, with every property that GitHub's code scanning requires.

const (
	homePage = "https://github.com/telltale/telltale"
	// maxFlow is the most frames of one stack.
	maxFlow = 100
)

// renderSARIF makes one run of all workloads, shards and versions, since GitHub refuses several runs of one category.
func renderSARIF(r *Report) ([]byte, error) {
	run := sarif.NewRunWithInformationURI("telltale", homePage)
	if r.Telltale != "" {
		run.Tool.Driver.WithVersion(brief(r.Telltale))
	}
	run.AddInvocation(r.sarifInvocation())
	written := map[string]bool{}
	for _, i := range r.rankedFindings() {
		// A finding that no replay has confirmed would open and close an alert by chance. One of several versions is one alert.
		if finding := r.Results[i]; finding.Outcome != Skipped && !written[finding.ID] {
			written[finding.ID] = true
			r.addToSARIF(run, finding)
		}
	}
	var b bytes.Buffer
	err := sarif.NewReport().AddRun(run).PrettyWrite(&b)
	return b.Bytes(), err
}

// sarifInvocation says whether the sweep has worked, so that a broken one with no findings is not read as a clean one.
func (r *Report) sarifInvocation() *sarif.Invocation {
	invocation := sarif.NewInvocation().WithExecutionSuccessful(r.Verdict != VerdictError && r.ExitStatus != ExitUsage).WithExitCode(r.ExitStatus)
	notify := func(level, text string) {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel(level).WithMessage(sarifMessage(text)))
	}
	for _, problem := range firstOf(append(r.Problems(), r.errorCauses()...), maxProblems, longText) {
		notify(sarif.LevelError, problem)
	}
	if n := len(r.notRunIDs()); n > 0 {
		notify(sarif.LevelWarning, printable.Count(n, "trial")+" did not run")
	}
	return invocation
}

func (r *Report) addToSARIF(run *sarif.Run, finding Result) {
	name, sentence := brief(finding.ruleName()), brief(cmp.Or(finding.Sentence, finding.ruleName()))
	fix := cmp.Or(finding.Fix, rule.Rule{Name: finding.ruleName()}.Advice().Fix, sentence)
	run.AddRule(name).WithName(name).WithDescription(sentence).WithHelpURI(homePage + "/blob/main/docs/rules.md").
		WithFullDescription(sarif.NewMultiformatMessageString().WithText(sentence)).WithHelp(sarif.NewMultiformatMessageString().WithText(longText(fix)))

	result := run.CreateResultForRule(name).WithLevel(sarif.LevelError).WithMessage(sarifMessage(finding.sarifText()))
	// The id stays the same when the code moves, and tells apart the findings that are all placed in the workload.
	result.PartialFingerprints = map[string]string{"primaryLocationLineHash": fmt.Sprintf("%.8x:1", sha256.Sum256([]byte(finding.ID)))}
	result.AddLocation(sarifLocation(r.primaryFrame(finding)))
	if len(finding.Source) > 0 {
		thread := sarif.NewThreadFlow()
		for _, frame := range slices.Backward(finding.Source[:min(len(finding.Source), maxFlow)]) { // in the order of the calls
			thread.AddLocation(sarif.NewThreadFlowLocation().WithLocation(sarifLocation(frame).WithID(len(thread.Locations))))
		}
		result.AddCodeFlow(sarif.NewCodeFlow().AddThreadFlow(thread))
	}
	switch {
	case finding.Old:
		result.WithLevel(sarif.LevelWarning).WithBaselineState("unchanged")
	case finding.Outcome == ExpectedFailure:
		result.WithLevel(sarif.LevelNote).AddSuppression(sarif.NewSuppression().WithKind("external").WithStatus("accepted").WithJustification(longText(finding.Expected)))
	}
}

// primaryFrame is the innermost frame that is in the repository, or else the start of the workload file.
func (r *Report) primaryFrame(finding Result) Frame {
	for _, frame := range finding.Source {
		if frame.File != "" && !path.IsAbs(frame.File) {
			return frame
		}
	}
	return Frame{File: cmp.Or(r.Workloads[finding.suite()], finding.WorkloadFile(), finding.suite()+".yaml")}
}

func sarifLocation(frame Frame) *sarif.Location {
	uri, line := url.URL{Path: path.Clean(frame.File)}, max(frame.Line, 1)
	if path.IsAbs(frame.File) {
		uri.Scheme = "file"
	}
	location := sarif.NewLocationWithPhysicalLocation(sarif.NewPhysicalLocation().
		WithArtifactLocation(sarif.NewSimpleArtifactLocation(uri.String())).WithRegion(sarif.NewSimpleRegion(line, line))).WithID(0)
	if frame.Function != "" {
		location.WithMessage(sarifMessage(frame.Function))
	}
	return location
}

// sarifText begins with what the finding has seen, since GitHub may show only the first sentence.
func (r Result) sarifText() string {
	lines := []string{r.gist(), "finding: " + brief(r.ID)}
	for _, f := range r.allFacts() {
		lines = append(lines, f.Label+": "+f.Text)
	}
	if len(r.Rerun) > 0 {
		lines = append(lines, "again: "+printable.Command(r.Rerun))
	}
	return strings.Join(lines, "\n")
}

// sarifMarkup keeps a text from being read as a placeholder, which is in braces, or as a link.
var sarifMarkup = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func sarifMessage(text string) *sarif.Message {
	return sarif.NewTextMessage(sarifMarkup.Replace(longText(text)))
}
