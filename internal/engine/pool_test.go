package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/spec"
)

func TestNoMorePlanesAreWarmedThanTrialsMayRunAtOnce(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct {
		fixedPorts    []int
		allowed, want int
	}{{nil, 0, 5}, {nil, 4, 1}, {nil, 2, 0}, {[]int{9443}, 0, 0}} {
		orders, err := os.Create(filepath.Join(t.TempDir(), "orders"))
		g.Expect(err).NotTo(HaveOccurred())
		e := &Engine{}
		e.Procs, e.pool.crew, e.pool.busy, e.pool.throttle.allowed = 8, &child{stdin: orders}, 3, c.allowed
		trial := spec.Case{Suite: &spec.Suite{}, Requirement: &spec.Requirement{Trial: true}, Subject: &subjectfile.File{}}
		trial.Subject.FixedPorts = c.fixedPorts
		e.Warm(trial)
		e.Warm(trial)
		g.Expect(orders.Close()).To(Succeed())
		sent, err := os.ReadFile(orders.Name())
		g.Expect(strings.Count(string(sent), `"Warm":true`), err).To(Equal(c.want), "%+v", c)
		g.Expect(e.pool.idle).To(HaveLen(c.want))
	}
}

func TestTrialsKeepTheirOrderButForTheLastFew(t *testing.T) {
	var groups [][]spec.Case
	for _, seconds := range []time.Duration{1, 2, 3, 4, 5, 6, 7, 8} {
		groups = append(groups, []spec.Case{{Requirement: &spec.Requirement{Cost: seconds * time.Second}, Subject: &subjectfile.File{}}})
	}
	for procs, want := range map[int][]int{1: {1, 2, 3, 4, 5, 8, 7, 6}, 12: {1, 2, 3, 4, 8, 7, 6, 5}} {
		var got []int
		jobs, _ := queue(groups, spec.Config{}, procs)
		for _, j := range jobs {
			got = append(got, int(j.Cases[0].Requirement.Cost/time.Second))
		}
		NewWithT(t).Expect(got).To(Equal(want))
	}
}
