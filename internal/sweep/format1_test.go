package sweep

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/released"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/report"
)

// testdata/format1 has real sweeps by release 62f5468: one of each defect in fixtures/workloads/defects.yaml, and whole ones of the
// example operator and of two references. records.tar.gz has their records, with neutral paths in place of the machine's, and
// results.json has what their reports said. Never change either.

// verdict is the part of a result that must not change from release to release.
type verdict struct {
	ID              string
	Outcome         report.Outcome
	Want, Got       string
	Trials, Members []string
}

func TestTheRecordsOfARealSweepAreJudgedAsTheirReleaseDid(t *testing.T) {
	var sweeps map[string][]verdict
	data, err := os.ReadFile("testdata/format1/results.json")
	NewWithT(t).Expect(json.Unmarshal(data, &sweeps), err).To(Succeed())
	root := released.Unpack(t, "testdata/format1/records.tar.gz")
	NewWithT(t).Expect(os.ReadDir(root)).To(HaveLen(len(sweeps)))
	for name, then := range sweeps {
		t.Run(name, func(t *testing.T) {
			g, dir := NewWithT(t), filepath.Join(root, name)
			r, err := Judge(dir, t.TempDir())
			g.Expect(err).NotTo(HaveOccurred())
			r.Conclude()
			var now []verdict
			for _, result := range r.Results {
				got := match.Sides{Got: result.Got}.OneLine().Got
				for _, old := range then { // that release quoted a status as JSON, and all up to there is the same
					if start, _, quotes := strings.Cut(old.Got, " has the status {"); quotes && old.ID == result.ID && strings.HasPrefix(got, start) {
						got = old.Got
					}
				}
				now = append(now, verdict{result.ID, result.Outcome, result.Want, got, result.Trials, result.Members})
			}
			g.Expect(now).To(ConsistOf(then))

			for _, finding := range then {
				if len(finding.Trials) == 0 {
					continue
				}
				found, err := Find(dir, finding.ID)
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(finding.Trials).To(ContainElement(found.Run.Trial))
				if !found.Run.Clean {
					g.Expect(found.Planned.Name).To(Equal(found.Run.Trial))
					g.Expect(found.Planned.Steps.Faults()).To(HaveLen(1))
				}
			}
		})
	}
}

func TestEachTrialOfARealSweepIsStillPlanned(t *testing.T) {
	g := NewWithT(t)
	dirs, _ := filepath.Glob(filepath.Join(released.Unpack(t, "testdata/format1/records.tar.gz"), "*"))
	for _, dir := range dirs {
		l, err := reopen(dir)
		g.Expect(err).NotTo(HaveOccurred())
		for _, e := range l.Entries {
			g.Expect(e.Clean || l.places[e.Trial] > 0).To(BeTrue(), "%s of %s", e.Trial, filepath.Base(dir))
		}
	}
}
