package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record/evidence"
)

var zero = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func results(outcomes ...Outcome) []Result {
	var list []Result
	for i, outcome := range outcomes {
		list = append(list, Result{ID: fmt.Sprintf("workload/finding-%d", i), Level: "core", Outcome: outcome})
	}
	return list
}

func contents(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func put(t testing.TB, text string, path ...string) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o755)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(path...), []byte(text), 0o644)).To(Succeed())
}

// outputs is a report in every format.
type outputs struct {
	json                                       *Report
	junit                                      junitDocument
	xml, html, terminal, annotations, markdown string
}

func render(t *testing.T, dir string, r *Report) outputs {
	t.Helper()
	g := NewWithT(t)
	summary := filepath.Join(t.TempDir(), "summary.md")
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_STEP_SUMMARY", summary)
	var terminal, annotations bytes.Buffer
	g.Expect(Write(dir, r)).To(Succeed())
	g.Expect(GitHub(&annotations, r)).To(Succeed())
	console := NewConsole(&terminal, len(r.Results))
	for _, result := range r.Results {
		console.Progress(result.Message)
		console.Result(result)
	}
	console.Summary(r, dir)
	o := outputs{
		xml: contents(t, dir, junitFile), html: contents(t, dir, htmlFile), markdown: contents(t, summary),
		terminal: terminal.String(), annotations: annotations.String(),
	}
	g.Expect(xml.Unmarshal([]byte(o.xml), &o.junit)).To(Succeed())
	var err error
	o.json, err = Read(dir)
	g.Expect(err).NotTo(HaveOccurred())
	return o
}

func TestEveryFormatAgreesWithTheExitStatus(t *testing.T) {
	optional := Result{ID: "a/optional", Outcome: Skipped, Optional: true}
	for name, c := range map[string]struct {
		report  Report
		verdict Verdict
		exit    int
		says    string
	}{
		"passed":           {Report{Results: append(results(Passed), optional), FailOnPartial: true}, Conformant, 0, ""},
		"skipped":          {Report{Results: results(Passed, Skipped)}, Partial, 0, ""},
		"expected failure": {Report{Results: results(ExpectedFailure)}, Partial, 0, ""},
		"focused":          {Report{Results: results(Passed), NotRun: []string{"a/b"}}, Partial, 0, ""},
		"fail on partial":  {Report{Results: results(Passed, Skipped), FailOnPartial: true}, Partial, 1, "--fail-on-partial"},
		"failed":           {Report{Results: results(Passed, Failed)}, Nonconformant, 1, "finding-1"},
		"unexpected pass":  {Report{Results: results(UnexpectedPass)}, Nonconformant, 1, "finding-0"},
		"no results":       {Report{}, Partial, 2, "no requirement ran"},
		"only skips":       {Report{Results: results(Skipped)}, Partial, 2, "no requirement ran"},
		"error":            {Report{Results: results(Failed, Error)}, VerdictError, 3, "finding-1"},
		"set-up":           {Report{Errors: []string{"etcd did not start"}}, VerdictError, 3, "etcd did not start"},
		"clean-up":         {Report{Results: results(Passed), Errors: []string{"a node is left"}}, VerdictError, 3, "a node is left"},
		"interrupted":      {Report{Results: results(Passed), Interrupted: true}, VerdictError, 130, "interrupted"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			o := render(t, t.TempDir(), &c.report)
			red := c.exit != 0
			g.Expect(c.report.ExitStatus).To(Equal(c.exit))
			g.Expect(*o.json).To(And(HaveField("Verdict", c.verdict), HaveField("ExitStatus", c.exit)))
			g.Expect(o.junit.Failures+o.junit.Errors > 0).To(Equal(red), o.xml)
			g.Expect(o.junit.Errors > 0).To(Equal(c.exit > 1), o.xml)
			g.Expect(o.junit.Tests).To(Equal(strings.Count(o.xml, "<testcase ")))
			g.Expect(o.html).To(And(ContainSubstring(`id="verdict">%s<`, c.verdict), ContainSubstring(`id="exit">%d<`, c.exit)))
			g.Expect(strings.Contains(o.html, `<header class="bad">`)).To(Equal(red))
			g.Expect(o.terminal).To(ContainSubstring("\n%s: ", c.verdict))
			g.Expect(strings.Contains(o.annotations, "::error ")).To(Equal(red), o.annotations)
			g.Expect(o.markdown).To(And(ContainSubstring("telltale: %s\n", c.verdict), ContainSubstring("Exit status %d.", c.exit)))
			g.Expect(strings.HasPrefix(o.markdown, "## ❌")).To(Equal(red))
			for _, text := range []string{o.xml, o.html, o.terminal, o.annotations, o.markdown} {
				g.Expect(text).To(ContainSubstring(c.says))
			}
		})
	}
}

const hostile = "<script>window.injected=1</script><img src=x onerror=window.injected=1>\"'></details></svg> ]]> a|b ``` ![x](x) %0A\n" +
	"::error::forged\r::warning::forged\n```\n##[error]forged \x1b[2J\x1b]0;title\a \u009b \x00 \xff\ufffe \u202e"

// hostileReport has that text in every field, and in evidence that it writes under dir.
func hostileReport(t *testing.T, dir string) *Report {
	entries := []evidence.Entry{
		{Time: zero, Lane: hostile, Summary: hostile},
		{Time: zero, Lane: evidence.API, Summary: hostile, Raw: evidence.Raw(hostile)},
	}
	NewWithT(t).Expect(evidence.Write(filepath.Join(dir, "evidence", "x"), entries)).To(Succeed())
	r := &Report{Kubernetes: hostile, Plane: hostile, Telltale: hostile, Errors: []string{hostile}, NotRun: []string{hostile}}
	for i, outcome := range outcomes {
		r.Results = append(r.Results, Result{
			ID: hostile, Level: hostile, Sentence: hostile, Subject: fmt.Sprint(hostile, i), Outcome: outcome, Message: hostile,
			Want: hostile, Got: hostile, Expected: hostile, Notes: []string{hostile}, Rerun: []string{hostile},
			Timeline: entries, Evidence: []string{hostile, "evidence/x"}[i%2],
		})
	}
	return r
}

// hostileSweep is that with findings, their contrasts and a plan.
func hostileSweep(t *testing.T, dir string) *Report {
	r := hostileReport(t, dir)
	r.Sweep, r.Plan = true, []Trial{{hostile, hostile, hostile, hostile, hostile}}
	r.Resume = []Arguments{{hostile}}
	changes := evidence.Excerpt[evidence.Change]{Items: []evidence.Change{{Text: hostile}}}
	for i := range r.Results {
		result := &r.Results[i]
		if result.Outcome == Failed || result.Outcome == ExpectedFailure || result.Outcome == Skipped {
			result.Trials, result.Members = []string{hostile}, []string{hostile}
		}
		result.Pin, result.Accept = []string{hostile}, &Acceptance{hostile, hostile, []string{hostile}, []string{hostile}}
		result.Headline, result.Fix, result.LogLine, result.Source = hostile, hostile, hostile, []Frame{{File: hostile, Function: hostile}}
		result.Contrast = &evidence.Contrast{
			Object: hostile, Fault: hostile, Said: []string{hostile}, Clean: changes, Trial: changes,
			Calls: evidence.Excerpt[evidence.CallPair]{Items: []evidence.CallPair{{Phase: hostile, Call: hostile, Clean: hostile, Trial: hostile}}},
			End:   evidence.Excerpt[evidence.Deviation]{Items: []evidence.Deviation{{Text: hostile}}},
		}
	}
	return r
}

func TestHostileTextStaysText(t *testing.T) {
	for _, c := range []struct {
		report     func(*testing.T, string) *Report
		otherPlane string
		rows       int
	}{{hostileReport, "", len(outcomes) + 2}, {hostileReport, "kind|" + hostile, len(outcomes) + 2}, {hostileSweep, "", 3 * (len(findingStatuses) - 1)}} {
		g := NewWithT(t)
		dir := t.TempDir()
		r := c.report(t, dir)
		r.Results[0].Plane = c.otherPlane
		o := render(t, dir, r)

		for _, text := range []string{o.xml, o.html, o.terminal, o.annotations, o.markdown} {
			g.Expect(utf8.ValidString(text)).To(BeTrue())
			g.Expect(strings.IndexFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })).To(Equal(-1))
			g.Expect(text).To(ContainSubstring(`forged \x1b[2J`))
			g.Expect(text).NotTo(ContainSubstring("##["))
		}
		g.Expect(o.json.Errors).To(ConsistOf(strings.ToValidUTF8(hostile, "\ufffd")))
		g.Expect(o.terminal).NotTo(MatchRegexp(`(?m)^\s*::`))
		cases := len(outcomes) + 1
		if r.Sweep {
			cases += len(r.NotRun)
		}
		g.Expect(o.junit.Tests).To(Equal(cases))
		g.Expect(o.junit.Suites[0].Cases[1].Failure.Text).To(ContainSubstring("</svg> ]]> a|b"))
		g.Expect(strings.Count(o.html, "<script")).To(Equal(1))
		g.Expect(o.html).NotTo(ContainSubstring("<img"))
		g.Expect(strings.Split(strings.TrimSpace(o.annotations), "\n")).To(And(HaveLen(4),
			HaveEach(And(MatchRegexp(`^::error title=[^:,]+::`), ContainSubstring("%250A")))))

		// Outside code blocks and spans, none of it is left, and every table row has the same cells.
		prose := regexp.MustCompile("(?ms)^````text$.*?^````$").ReplaceAllString(o.markdown, "")
		g.Expect(regexp.MustCompile("```` .*? ````").ReplaceAllString(prose, "")).NotTo(MatchRegexp("script|forged|```|!\\["))
		rows := regexp.MustCompile(`(?m)^\|.*`).FindAllString(prose, -1)
		g.Expect(rows).To(HaveLen(c.rows))
		for _, row := range rows {
			g.Expect(strings.Count(row, "|")-strings.Count(row, `\|`)).To(Equal(4), row)
		}
	}
}

func TestAHugeRunStaysWithinBounds(t *testing.T) {
	g := NewWithT(t)
	r := &Report{}
	for i := range 2500 {
		text := strings.Repeat("<", 500)
		r.Results = append(r.Results, Result{ID: fmt.Sprint("a/", i, text), Sentence: text, Outcome: Skipped, Message: text + text})
	}
	r.Results = append(r.Results, Result{ID: "a/last", Outcome: Failed, Message: "the one failure" + strings.Repeat("x", 1<<20)})
	r.Conclude()
	html, err := renderHTML(t.TempDir(), r)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(html)).To(BeNumerically("<=", 12<<20))
	g.Expect(len(stepSummary(r))).To(BeNumerically("<", 1<<20))
	for _, text := range []string{string(html), stepSummary(r)} {
		g.Expect(strings.Contains(text, "the one failure") && strings.Contains(text, "are in report.json")).To(BeTrue())
	}
}

func TestGitHubIsSilentElsewhereAndAppends(t *testing.T) {
	g := NewWithT(t)
	summary := filepath.Join(t.TempDir(), "summary.md")
	put(t, "earlier\n", summary)
	t.Setenv("GITHUB_STEP_SUMMARY", summary)
	t.Setenv("GITHUB_ACTIONS", "")
	var out bytes.Buffer
	r := &Report{Results: results(Failed)}
	g.Expect(GitHub(&out, r)).To(Succeed())
	g.Expect(out.String() + contents(t, summary)).To(Equal("earlier\n"))

	t.Setenv("GITHUB_ACTIONS", "true")
	g.Expect(GitHub(&out, r)).To(Succeed())
	g.Expect(contents(t, summary)).To(HavePrefix("earlier\n## ❌"))
	t.Setenv("GITHUB_STEP_SUMMARY", t.TempDir())
	g.Expect(GitHub(&out, r)).To(MatchError(ContainSubstring("step summary")))
}

func TestTimelinePlacesMarksByTimeAndLane(t *testing.T) {
	g := NewWithT(t)
	entries := []evidence.Entry{{Time: zero.Add(4 * time.Second), Lane: evidence.Cloud}, {Time: zero.Add(time.Second), Lane: evidence.Fault}}
	for range 1000 {
		entries = append(entries, evidence.Entry{Time: zero.Add(2 * time.Second), Lane: evidence.Log})
	}
	entries[2].Time = zero.Add(-time.Minute)
	drawn := newTimeline("r0", Result{Outcome: Failed, Started: zero}, entries, maxMarks)
	g.Expect(drawn.Marks).To(HaveLen(300))
	g.Expect(drawn.Omitted).To(Equal(702))
	g.Expect(drawn.Marks[0]).To(And(HaveField("X", "0.00%"), HaveField("At", "-60.000s")))
	g.Expect(drawn.Marks[1]).To(And(HaveField("X", "25.00%"), HaveField("Y", drawn.Lanes[0].Y)))
	g.Expect(drawn.Marks[299]).To(And(HaveField("X", "100.00%"), HaveField("Y", drawn.Lanes[4].Y)))
	g.Expect(drawn.Ticks).To(ContainElements(tick{"0.00%", "0s"}, tick{"50.00%", "2.0s"}))
}
