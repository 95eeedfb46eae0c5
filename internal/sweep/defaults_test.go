package sweep

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
)

// These tests hold the sweep to its defaults: it loses no result, leaks no secret, and passes only what it has checked.

// rewrite replaces a text in one of the workload's files.
func rewrite(t *testing.T, o Options, name, old, replacement string) {
	path := filepath.Join(filepath.Dir(o.Workload), name)
	content, err := os.ReadFile(path)
	NewWithT(t).Expect(string(content), err).To(ContainSubstring(old))
	NewWithT(t).Expect(os.WriteFile(path, []byte(strings.Replace(string(content), old, replacement, 1)), 0o600)).To(Succeed())
}

// onLine is an output that calls a function when a line with a text is printed.
type onLine struct {
	strings.Builder
	text string
	then func()
}

func (w *onLine) Write(data []byte) (int, error) {
	if strings.Contains(string(data), w.text) {
		w.then()
	}
	return w.Builder.Write(data)
}

func (w *onLine) WriteString(text string) (int, error) { return w.Write([]byte(text)) }

func TestACommandThatFailsBeforeItHasResultsChangesNothing(t *testing.T) {
	const killed = "create.create-configmaps.killed"
	g, o := NewWithT(t), toyOptions(t, "sound", "within: {recover: 4s}", killed)
	expect(t, o, report.ExitOK, nil)
	before := files(t, o.Out)
	fails := func(status int, change func(*Options)) {
		t.Helper()
		o := o
		change(&o)
		var output strings.Builder
		got, _ := Run(t.Context(), nil, o, &output)
		g.Expect(got).To(Equal(status), output.String())
		g.Expect(files(t, o.Out)).To(Equal(before), output.String())
	}
	fails(report.ExitUsage, func(o *Options) { o.Resume, o.Focus = true, []string{"typo"} })
	fails(report.ExitError, func(o *Options) { o.Resume, o.Source.Assets = true, t.TempDir() })
	fails(report.ExitError, func(o *Options) { o.Source.Assets = t.TempDir() })
	fails(report.ExitError, func(o *Options) { o.Resume, o.Focus, o.Budget = true, []string{refusedCreate}, time.Millisecond })
	rewrite(t, o, "subject.yaml", "sound", "idle")
	fails(report.ExitError, func(*Options) {})

	rewrite(t, o, "subject.yaml", "idle", "sound")
	o.Focus = []string{failingCreate}
	expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed, failingCreate: report.Passed})
	g.Expect(files(t, o.Out)).NotTo(HaveKey(Or(ContainSubstring(killed), HavePrefix("."))))
}

func TestAViolationIsReplayedPastTheBudgetAndNoTrialAtAllIsAnError(t *testing.T) {
	g, o := NewWithT(t), toyOptions(t, "litters", "", "clean")
	expect(t, o, report.ExitFailed, nil)
	o.Resume, o.Focus, o.Budget = true, []string{refusedCreate}, time.Millisecond
	var output strings.Builder
	g.Expect(Run(t.Context(), nil, o, &output)).To(Equal(report.ExitError))
	g.Expect(output.String()).To(ContainSubstring("the time budget ran out before any trial had ended"))

	// A sweep whose trial has broken a rule, and whose replay has not ended.
	rewrite(t, o, "subject.yaml", "litters", "forgetful")
	o.Resume, o.Focus, o.Budget = false, []string{failingCreate}, 0
	want := map[string]report.Outcome{"clean": report.Passed, "recovers.stale-error": report.Failed}
	expect(t, o, report.ExitFailed, want)
	g.Expect(record.Remove(o.Out, failingCreate+".replay-1"+resultSuffix)).To(Succeed())
	o.Resume, o.Budget = true, time.Millisecond
	g.Expect(last(expect(t, o, report.ExitFailed, want)).Message).To(ContainSubstring("seen in 2 of 2 runs"))
}

func TestACrashThatNoReplayShowsIsAFinding(t *testing.T) {
	r := expect(t, toyOptions(t, "panics-once", "", failingCreate), report.ExitFailed,
		map[string]report.Outcome{"clean": report.Passed, "crashes.create.create-configmaps": report.Failed})
	NewWithT(t).Expect(last(r).Message).To(ContainSubstring("seen in 1 of 6 runs"))
}

func TestARebuildDuringASweepStopsIt(t *testing.T) {
	g, o := NewWithT(t), toyOptions(t, "silent, plugin.sh", "within: {tell: 3s}", refusedCreate)
	plugin := testbed.Script(t, filepath.Join(filepath.Dir(o.Workload), "plugin.sh"), "one")
	output := &onLine{text: "the plan: ", then: func() { testbed.Script(t, plugin, "two") }}
	g.Expect(Run(t.Context(), nil, o, output)).To(Equal(report.ExitError), output.String())
	r, err := report.Read(o.Out)
	g.Expect(r, err).To(HaveField("Errors", ConsistOf(ContainSubstring("the subject has changed during the sweep: "+plugin))))
	g.Expect(outcomesOf(r)).To(Equal(map[string]report.Outcome{"clean": report.Passed}))
}

func TestTheShellReachesNoProgramAndRedactionChangesNoVerdictOrID(t *testing.T) {
	g, home := NewWithT(t), t.TempDir()
	cache, err := binaries.CacheDir()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.Mkdir(filepath.Join(home, ".kube"), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(home, ".kube", "config"), []byte("made-up-kubeconfig"), 0o600)).To(Succeed())
	for name, value := range map[string]string{
		"TELLTALE_CACHE": cache, "HOME": home, "ETCD_DATA_DIR": home, "USE_TOKEN": "False", "POSTGRES_PASSWORD": "postgres", "SHOP": "made-up-1",
		"DB_PASS": "made-up-2", "SENTRY_DSN": "https://made-up-3@sentry.example/1", "LICENCE": "made-up-4", "REGION": "north",
	} {
		t.Setenv(name, value)
	}
	o := serialOptions(t, "toy, terse, careless, chatty, --db-pass=made-up-5, --api-key, made-up-6", "within: {tell: 3s}", "create.create-configmaps@postgres.refused")
	rewrite(t, o, "widget.yaml", "name: w", "name: postgres")
	rewrite(t, o, "subject.yaml", "crds:", "passEnv: [USE_TOKEN, POSTGRES_PASSWORD, SENTRY_DSN, LICENCE, REGION], env: {ADMIN_PASSWORD: Ready, DB_PASSWORD: second}, crds:")
	r := expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed, "create.create-configmaps@postgres.refused": report.Passed})
	g.Expect(r.NotRun).To(ContainElement("toy/create.create-configmaps@second.refused"))
	g.Expect(os.ReadFile(filepath.Join(o.Out, last(r).Evidence, "subject.log"))).To(And(
		ContainSubstring("REGION=north"), ContainSubstring("LICENCE=[REDACTED]"), Not(ContainSubstring("SHOP")), Not(ContainSubstring("HOME="+home))))
	for name := range files(t, o.Out) {
		g.Expect(os.ReadFile(filepath.Join(o.Out, name))).NotTo(ContainSubstring("made-up"), name)
	}
}
