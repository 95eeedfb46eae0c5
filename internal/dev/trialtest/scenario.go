package trialtest

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/dev/toy"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/trial"
)

// Scenario is a scenario with one requirement. The Secret login is given, widget.yaml holds the Widget w, and done is
// object.status.ready. In its texts, tabs at the start of a line are dropped, and ${SELF} is the test binary.
//
// So that no verdict depends on the machine's speed, a step with no within has two minutes. Steps that wait out a minute or more
// run on a fast clock.
type Scenario struct {
	// Subject is the arguments of toy.Main, such as "steward, lazy".
	Subject   string
	InCluster bool
	// Cloud also gives the Secret cloud, with which the client logs in to the fake OpenStack.
	Cloud bool
	// Top has more keys for the top of the file.
	Top string
	// Rules, such as "crashes, tells", make it a requirement with rules, whose workload applies widget.yaml.
	Rules string
	Steps string
	// Files are written beside the scenario.
	Files map[string]string
}

// Toy returns a scenario for the toy with no flaws.
func Toy(steps string) Scenario { return Scenario{Subject: "toy", Steps: steps} }

// Steward returns a scenario for the steward with no flaws.
func Steward(steps string) Scenario { return Scenario{Subject: "steward", Steps: steps} }

// Run checks the requirement, as telltale run would.
func (s Scenario) Run(t *testing.T) report.Result {
	t.Helper()
	return check(t, func() *stage.Case {
		job, file := s.job(t)
		return job.Case(file)
	})
}

// Passes asserts that the requirement passes.
func (s Scenario) Passes(t *testing.T) {
	t.Helper()
	expect(t, s.Run(t), report.Passed, "")
}

// Fails asserts that the requirement fails, with a message that matches a regular expression. It returns the result.
func (s Scenario) Fails(t *testing.T, message string) report.Result {
	t.Helper()
	return expect(t, s.Run(t), report.Failed, message)
}

// EndsInError asserts that the requirement gets no verdict, with a message that matches a regular expression.
func (s Scenario) EndsInError(t *testing.T, message string) {
	t.Helper()
	expect(t, s.Run(t), report.Error, message)
}

func expect(t *testing.T, result report.Result, outcome report.Outcome, message string) report.Result {
	t.Helper()
	if result.Outcome == outcome && regexp.MustCompile("(?s)"+message).MatchString(result.Message) {
		return result
	}
	for _, entry := range result.Timeline {
		t.Log(entry.Lane, entry.Summary)
	}
	t.Fatalf("want the outcome %s with the message %q, got %s: %s", outcome, message, result.Outcome, result.Message)
	return result
}

var leadingTabs = regexp.MustCompile(`(?m)^\t+`)

// write writes the files into a new folder, and returns that.
func (s Scenario) write(t *testing.T) string {
	g, dir := gomega.NewWithT(t), t.TempDir()
	self, err := os.Executable()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	top, given, rules := s.Top, "login.yaml", ""
	if s.Cloud {
		given += ", cloud.yaml"
	}
	if s.Rules != "" {
		top, rules = top+"\napply: [widget.yaml]", "  rules: ["+s.Rules+"]\n"
	}
	steps := strings.ReplaceAll(leadingTabs.ReplaceAllString("\n"+s.Steps, ""), "\n", "\n  ")
	files := map[string]string{
		"crd.yaml":     string(toy.CRD),
		"subject.yaml": fmt.Sprintf("{apiVersion: telltale/v1, kind: Subject, command: ['${SELF}', %s], crds: [crd.yaml], inCluster: %t}", s.Subject, s.InCluster),
		"login.yaml":   "{apiVersion: v1, kind: Secret, metadata: {name: login}}",
		"cloud.yaml":   cloudSecret,
		"widget.yaml":  "{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}",
		"test.yaml": "apiVersion: telltale/v1\nkind: Scenario\nsubject: subject.yaml\ndone: object.status.ready\ngiven: [" + given + "]\n" + top +
			"\nrequirements:\n- id: it\n  says: it holds\n" + rules + "  steps:" + steps,
	}
	maps.Copy(files, s.Files)
	for name, content := range files {
		content = strings.ReplaceAll(leadingTabs.ReplaceAllString(content, ""), "${SELF}", self)
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(gomega.Succeed())
	}
	return dir
}

// job reads and checks the scenario, and returns the job of its requirement.
func (s Scenario) job(t *testing.T) (trial.Job, *subjectfile.File) {
	t.Helper()
	g, dir := gomega.NewWithT(t), s.write(t)
	sc, err := trial.LoadScenario(filepath.Join(dir, "test.yaml"))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	file, err := subjectfile.Load(sc.Subject, nil)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	file.Isolated = file.Deployed() && subject.CanIsolate() == nil
	names, err := sc.NamesFor(file)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(sc.Check(names)).To(gomega.Succeed())

	// The toys answer at once, so the windows that are always waited out can be short. The limits stay long.
	terms := trial.Terms(&sc.File.File, file, 1)
	terms.Quiet, terms.Hold, terms.Linger = 300*time.Millisecond, 500*time.Millisecond, 1500*time.Millisecond
	if sc.Within == (workload.Within{}) {
		terms.Tell, terms.Recover = testbed.Patience/2, testbed.Patience
	}
	job := sc.Jobs(terms, false)[0]
	for _, one := range job.Trial.Steps {
		within := reflect.ValueOf(one).Elem().FieldByName("Within")
		if within.IsValid() {
			within.SetString(cmp.Or(within.String(), string(scenario.Seconds(testbed.Patience))))
		}
	}
	clock := &fastClock{}
	job.Clock, job.Trial.Steps = clock, clock.speedUpLongWaits(job.Trial.Steps)
	return job, file
}
