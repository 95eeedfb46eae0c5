package bench

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/process/idle"
	"github.com/telltale/telltale/internal/report"
)

const fixtures = "../../../fixtures"

var operators = flag.String("operators", "", "a `folder` with NAME/manager and NAME/rendered.yaml for workloads of fixtures/upstream")

// sweeps adds up what sweeps have taken.
type sweeps struct {
	*testing.B
	command       binary
	units         []time.Duration
	took, finding time.Duration
	// worked is the processor time of telltale and of all that it has started.
	worked time.Duration
	// peak is the memory of telltale's own processes, and peakOfAll includes planes and subjects.
	peak, peakOfAll int
	// trials are the names of those that have run.
	trials []string
}

// measureUnit is for before and after the sweeps, which are too long to take turns with it.
func (s *sweeps) measureUnit() {
	for range 3 {
		s.units = append(s.units, timed(plainEnvtest(s.B)))
	}
}

// run does a core sweep into out, and returns its exit status.
func (s *sweeps) run(out string, args ...string) int {
	g, tmp := NewWithT(s), s.TempDir()
	process := s.command.in(tmp, append([]string{"sweep", "--offline", "--out", out}, args...)...)
	stdout, err := process.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	process.Stderr = os.Stderr
	started := time.Now()
	g.Expect(process.Start()).To(Succeed())
	memoryOfAll := func() (total int) {
		s.peak = max(s.peak, s.command.memory(s.B, tmp))
		for _, pid := range idle.Tree(process.Process.Pid) {
			total += proportionalSetSize(pid)
		}
		return total
	}
	s.peakOfAll = max(s.peakOfAll, peakOf(s.B, 10*time.Second, memoryOfAll, func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if strings.HasPrefix(lines.Text(), "FAIL ") {
				s.finding = cmp.Or(s.finding, time.Since(started))
			}
		}
		_ = process.Wait() // the report has the status
		s.took += time.Since(started)
		s.worked += process.ProcessState.UserTime() + process.ProcessState.SystemTime()
	}))
	r, err := report.Read(out)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(r.ExitStatus).To(BeElementOf(0, report.ExitFailed), "%v", r.Errors)
	for _, t := range r.Plan {
		name := path.Base(t.ID)
		if slices.ContainsFunc(r.Results, func(result report.Result) bool { return result.ID == t.ID || slices.Contains(result.Trials, name) }) {
			s.trials = append(s.trials, name)
		}
	}
	return r.ExitStatus
}

func measureSweeps(b *testing.B, command binary, do func(*sweeps)) {
	s := &sweeps{B: b, command: command}
	s.measureUnit()
	do(s)
	s.measureUnit()
	unit := median(s.units).Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(s.took.Seconds(), "s")
	b.ReportMetric(unit, "envtest-s")
	b.ReportMetric(s.took.Seconds()/unit, "x-envtest")
	reportFloor(b, s.worked, median(s.units))
	b.ReportMetric(float64(len(s.trials)), "trials")
	b.ReportMetric(float64(len(s.trials))*unit/s.took.Seconds(), "trials/envtest")
	b.ReportMetric(float64(s.peak)/1e6, "peak-MB")
	b.ReportMetric(float64(s.peakOfAll)/1e6, "peak-of-all-MB")
	if s.finding > 0 {
		b.ReportMetric(s.finding.Seconds()/unit, "first-finding-x-envtest")
	}
}

// BenchmarkSweep does what make sweep does.
func BenchmarkSweep(b *testing.B) {
	measureSweeps(b, build(b), func(s *sweeps) {
		NewWithT(b).Expect([]int{
			s.run(b.TempDir(), fixtures+"/workloads/node-maintenance.yaml"),
			s.run(b.TempDir(), fixtures+"/workloads/infra-errors.yaml"),
			s.run(b.TempDir(), fixtures+"/workloads/infra-update.yaml", "--focus=update.*"),
		}).To(HaveEach(0))
	})
}

// BenchmarkTenfoldSweep sweeps the example operator with one object, and with ten, for which it makes ten times the calls.
func BenchmarkTenfoldSweep(b *testing.B) {
	g, command, manager := NewWithT(b), build(b), buildExample(b)
	sample, err := os.ReadFile(example + "config/samples/website.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	measure := func(objects int) *sweeps {
		s, dir := &sweeps{B: b, command: command}, b.TempDir()
		var websites []string
		for i := range objects {
			websites = append(websites, strings.Replace(string(sample), "name: hello", fmt.Sprint("name: hello-", i), 1))
		}
		g.Expect(os.WriteFile(dir+"/websites.yaml", []byte(strings.Join(websites, "---\n")), 0o600)).To(Succeed())
		g.Expect(s.run(dir+"/out", command.initExample(b, manager, dir+"/websites.yaml"))).To(BeZero())
		b.Logf("%d objects: %d trials in %s, with %s of processor time and %d MB", objects, len(s.trials), s.took.Round(time.Second), s.worked.Round(time.Second), s.peak/1e6)
		return s
	}
	small, large := measure(1), measure(10)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(large.trials))/float64(len(small.trials)), "x-trials")
	b.ReportMetric(large.took.Seconds()/small.took.Seconds(), "x-time")
	b.ReportMetric(float64(large.peak)/float64(small.peak), "x-memory")
}

// BenchmarkOperators sweeps public operators, which are built outside this repository. It leaves the reports beside each.
func BenchmarkOperators(b *testing.B) {
	if *operators == "" {
		b.Skip("give -operators")
	}
	folders, err := os.ReadDir(*operators)
	NewWithT(b).Expect(folders, err).NotTo(BeEmpty())
	command := build(b)
	for _, folder := range folders {
		name, dir := folder.Name(), filepath.Join(*operators, folder.Name())
		b.Run(name, func(b *testing.B) {
			measureSweeps(b, command, func(s *sweeps) {
				s.run(dir+"/out", fixtures+"/upstream/"+name+".yaml", "--binary", dir+"/manager", "--install", dir+"/rendered.yaml")
			})
		})
	}
}

const example = "../../../examples/operator/"

func buildExample(b *testing.B) (manager string) {
	manager = b.TempDir() + "/manager"
	output, err := exec.Command("go", "build", "-o", manager, example+"cmd").CombinedOutput()
	NewWithT(b).Expect(err).NotTo(HaveOccurred(), string(output))
	return manager
}

// initExample writes a workload for the example operator, and returns its path.
func (c binary) initExample(b *testing.B, manager, sample string) string {
	dir := b.TempDir()
	output, err := c.in(dir, "init", "--install", example+"config/rendered.yaml", "--binary", manager, "--apply", sample, "--dir", dir+"/init").CombinedOutput()
	NewWithT(b).Expect(err).NotTo(HaveOccurred(), string(output))
	return dir + "/init/workload.yaml"
}
