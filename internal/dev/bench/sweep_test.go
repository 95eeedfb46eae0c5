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
	worked       time.Duration
	trials, peak int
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
	s.peak = max(s.peak, s.command.peakMemory(s.B, tmp, 3*time.Second, func() {
		started := time.Now()
		g.Expect(process.Start()).To(Succeed())
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if strings.HasPrefix(lines.Text(), "FAIL ") {
				s.finding = cmp.Or(s.finding, time.Since(started))
				s.Log(lines.Text())
			}
		}
		_ = process.Wait() // the report has the status
		s.took += time.Since(started)
		s.worked += process.ProcessState.UserTime() + process.ProcessState.SystemTime()
	}))
	r, err := report.Read(out)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(r.ExitStatus).To(BeElementOf(0, report.ExitFailed), "%v", r.Errors)
	s.trials += len(slices.DeleteFunc(r.Plan, func(t report.Trial) bool {
		return !slices.ContainsFunc(r.Results, func(result report.Result) bool {
			return result.ID == t.ID || slices.Contains(result.Trials, path.Base(t.ID))
		})
	}))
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
	b.ReportMetric(float64(s.trials), "trials")
	b.ReportMetric(float64(s.trials)*unit/s.took.Seconds(), "trials/envtest")
	b.ReportMetric(float64(s.peak)/1e6, "peak-MB")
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
	const example = "../../../examples/operator/"
	g, command, manager := NewWithT(b), build(b), b.TempDir()+"/manager"
	output, err := exec.Command("go", "build", "-o", manager, example+"cmd").CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))
	sample, err := os.ReadFile(example + "config/samples/website.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	measure := func(objects int) *sweeps {
		s, dir := &sweeps{B: b, command: command}, b.TempDir()
		var websites []string
		for i := range objects {
			websites = append(websites, strings.Replace(string(sample), "name: hello", fmt.Sprint("name: hello-", i), 1))
		}
		g.Expect(os.WriteFile(dir+"/websites.yaml", []byte(strings.Join(websites, "---\n")), 0o600)).To(Succeed())
		output, err := command.in(dir, "init", "--install", example+"config/rendered.yaml", "--binary", manager, "--apply", dir+"/websites.yaml", "--dir", dir+"/init").CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(output))
		g.Expect(s.run(dir+"/out", dir+"/init/workload.yaml")).To(BeZero())
		b.Logf("%d objects: %d trials in %s, with %s of processor time and %d MB", objects, s.trials, s.took.Round(time.Second), s.worked.Round(time.Second), s.peak/1e6)
		return s
	}
	small, large := measure(1), measure(10)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(large.trials)/float64(small.trials), "x-trials")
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
