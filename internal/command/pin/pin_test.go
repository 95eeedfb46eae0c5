package pin

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/command/catalog"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/dev/released"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/sweep"
	"github.com/telltale/telltale/internal/trial"
)

const (
	// sweeps has the records of real sweeps by release 62f5468.
	sweeps    = "../../sweep/testdata/format1/records.tar.gz"
	workloads = "../../../fixtures/workloads"
)

// open reads and checks a scenario as telltale run does, and validates it as an editor does.
func open(t *testing.T, source string, content []byte) *trial.Scenario {
	t.Helper()
	g := NewWithT(t)
	sc, err := trial.ParseScenario(source, content)
	g.Expect(err).NotTo(HaveOccurred(), string(content))
	subject, err := subjectfile.Load(sc.Subject, conformance.Catalog(catalog.Suites()))
	g.Expect(err).NotTo(HaveOccurred())
	names, err := sc.NamesFor(subject)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(sc.Check(names)).To(Succeed(), string(content))

	var document any
	g.Expect(yaml.Unmarshal(content, &document)).To(Succeed())
	g.Expect(jsonschema.NewCompiler().MustCompile("../../../schemas/scenario.schema.json").Validate(document)).To(Succeed())
	return sc
}

// pinned prints a finding for a folder of its own, and opens the scenario there.
func pinned(t *testing.T, o Options) *trial.Scenario {
	t.Helper()
	var text bytes.Buffer
	o.Dir = t.TempDir()
	NewWithT(t).Expect(Print(o, &text)).To(Succeed())
	return open(t, filepath.Join(o.Dir, "pinned.yaml"), text.Bytes())
}

func TestAPinIsTheTrialOfItsFindingWithItsRule(t *testing.T) {
	dirs, _ := filepath.Glob(filepath.Join(released.Unpack(t, sweeps), "*"))
	findings := 0
	for _, dir := range dirs {
		r, err := sweep.Judge(dir, t.TempDir())
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		for _, result := range r.Results {
			if result.Pin == nil {
				continue
			}
			findings++
			t.Run(result.ID, func(t *testing.T) {
				g := NewWithT(t)
				found, err := sweep.Find(dir, result.ID)
				g.Expect(err).NotTo(HaveOccurred())
				sc := pinned(t, Options{Sweep: dir, Finding: result.ID, Workload: filepath.Join(workloads, filepath.Base(found.File))})
				trials := append(trial.CleanRuns(trial.Phases(&sc.File.File), found.Terms), found.Planned)
				planned := trials[slices.IndexFunc(trials, func(t trial.Trial) bool { return t.Name == found.Run.Trial })]
				g.Expect(sc.Steps).To(HaveExactElements(Equal(planned.Steps)))
				g.Expect(sc.Requirements[0].Rules).To(ConsistOf(found.Rule.Name))
				g.Expect(sc.Accepted).NotTo(HaveKey(found.ID))
			})
		}
	}
	NewWithT(t).Expect(findings).To(Equal(12))
}

func TestAPinAcceptsTheOtherFindingsButNeverItsOwn(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.CopyFS(dir, os.DirFS(workloads))).To(Succeed())
	path := filepath.Join(dir, "node-maintenance.yaml")
	content, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	content = append(content, "accepted: {crashes.*: hides it, node-maintenance/crashes.create.create-leases: hides it, node-maintenance/drift.*: known}\n"...)
	g.Expect(os.WriteFile(path, content, 0o600)).To(Succeed())

	sc := pinned(t, Options{Sweep: filepath.Join(released.Unpack(t, sweeps), "panics-without-lease"), Finding: "crashes.create.create-leases", Workload: path})
	g.Expect(sc.Accepted).To(Equal(workload.Accepted{"drift.*": "known", "tells.create.create-leases": "another finding of the sweep"}))
}

// The files in testdata/format1 were printed by release 62f5468. Only their paths have been changed since.
func TestThePinsOfAReleaseStillOpen(t *testing.T) {
	paths, _ := filepath.Glob("testdata/format1/*.yaml")
	NewWithT(t).Expect(paths).To(HaveLen(3))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		open(t, path, content)
	}
}
