package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/stage"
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
		e.Procs, e.pool.config, e.pool.worker, e.pool.throttle.allowed = 8, &e.Config, &workerProcess{stdin: orders}, c.allowed
		trial := &stage.Case{Plane: stage.PlaneOptions{Pooled: true}, Subject: &subjectfile.File{}}
		trial.Subject.FixedPorts = c.fixedPorts
		for range 3 {
			busy := e.pool.addSlot()
			e.pool.slots[busy].job = Job{trial}
		}
		e.Warm(trial)
		e.Warm(trial)
		g.Expect(orders.Close()).To(Succeed())
		sent, err := os.ReadFile(orders.Name())
		g.Expect(strings.Count(string(sent), `"Warm":true`), err).To(Equal(c.want), "%+v", c)
		g.Expect(len(e.pool.slots) - e.pool.busy()).To(Equal(c.want))
	}
}

func TestTrialsKeepTheirOrderButForTheLastFew(t *testing.T) {
	var groups []Job
	for _, seconds := range []time.Duration{1, 2, 3, 4, 5, 6, 7, 8} {
		groups = append(groups, Job{{Cost: seconds * time.Second, Subject: &subjectfile.File{}}})
	}
	for procs, want := range map[int][]int{1: {1, 2, 3, 4, 5, 8, 7, 6}, 12: {1, 2, 3, 4, 8, 7, 6, 5}} {
		var got []int
		jobs, _ := orderPooled(groups, procs)
		for _, j := range jobs {
			got = append(got, int(j[0].Cost/time.Second))
		}
		NewWithT(t).Expect(got).To(Equal(want))
	}
}
