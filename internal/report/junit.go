package report

import (
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitDocument struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Time   string        `xml:"time,attr"`
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	// Skipped is not among the counts, since the schema of Jenkins's xUnit plugin does not allow it on <testsuites>.
	Skipped    int             `xml:"skipped,attr"`
	Time       string          `xml:"time,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
	seconds    float64
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    string       `xml:"time,attr"`
	Failure *junitDetail `xml:"failure"`
	Error   *junitDetail `xml:"error"`
	Skipped *junitDetail `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitDetail struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// renderJUnit has a failure or an error exactly when the exit status is not 0.
func renderJUnit(r *Report) ([]byte, error) {
	doc := junitDocument{Name: "telltale", Time: fmt.Sprintf("%.3f", r.Seconds)}
	suites := map[string]*junitSuite{}
	add := func(c junitCase, seconds float64) {
		suite := suites[c.Class]
		if suite == nil {
			suite = &junitSuite{Name: c.Class, Properties: []junitProperty{
				{"verdict", string(r.Verdict)}, {"exitStatus", strconv.Itoa(r.ExitStatus)},
				{"kubernetes", printable.Line(r.Kubernetes)}, {"plane", printable.Line(r.Plane)},
			}}
			suites[c.Class] = suite
			doc.Suites = append(doc.Suites, suite)
		}
		suite.seconds += seconds
		c.Time, suite.Time = fmt.Sprintf("%.3f", seconds), fmt.Sprintf("%.3f", suite.seconds)
		suite.Cases = append(suite.Cases, c)
		if c.Skipped != nil {
			suite.Skipped++
		}
		suite.add(c)
		doc.add(c)
	}
	for i, name := range r.names() {
		add(junitResult(name, r.Results[i]), r.Results[i].Seconds)
	}
	if r.Sweep {
		for _, id := range r.NotRun {
			add(junitResult(printable.Line(id), Result{ID: id, Outcome: Skipped, Message: "not run: left out by --focus or --budget"}), 0)
		}
	}
	if problems := r.Problems(); len(problems) > 0 {
		c := junitCase{Name: "run", Class: "telltale"}
		detail := &junitDetail{Message: printable.Lines(problems[0])[0], Text: printable.Text(strings.Join(problems, "\n"))}
		if r.ExitStatus == ExitFailed {
			c.Failure = detail
		} else {
			c.Error = detail
		}
		add(c, 0)
	}
	data, err := xml.MarshalIndent(doc, "", "  ")
	return []byte(xml.Header + string(data) + "\n"), err
}

func junitResult(name string, r Result) junitCase {
	c := junitCase{Name: name, Class: printable.Line(r.suite()), Output: printable.Text(strings.Join(r.Notes, "\n"))}
	detail := &junitDetail{
		Message: r.reason(),
		Type:    string(r.Outcome.known()),
		Text:    strings.Join(append([]string{r.headline()}, r.explanation()...), "\n"),
	}
	switch r.Outcome {
	case Passed:
	case Failed, UnexpectedPass:
		c.Failure = detail
	case Skipped:
		c.Skipped = &junitDetail{Message: detail.Message}
	case ExpectedFailure:
		c.Skipped = &junitDetail{Message: "expected failure: " + detail.Message, Text: detail.Text}
	default:
		c.Error = detail
	}
	return c
}

func (n *junitCounts) add(c junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	}
}
