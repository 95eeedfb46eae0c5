package bench

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

var release = flag.String("release", "", "the `path` of an earlier release's telltale, to compare sweeps with")

// BenchmarkBesideRelease sweeps the example operator and each public one with an earlier release, and then with this build, on the
// trials that both have. It leaves the reports beside each public operator.
func BenchmarkBesideRelease(b *testing.B) {
	if *release == "" {
		b.Skip("give -release")
	}
	command := build(b)
	b.Run("example", func(b *testing.B) {
		compare(b, command, b.TempDir(), binary(*release).initExample(b, buildExample(b), example+"config/samples/website.yaml"))
	})
	folders, _ := os.ReadDir(*operators) // there may be none
	for _, folder := range folders {
		name, dir := folder.Name(), filepath.Join(*operators, folder.Name())
		b.Run(name, func(b *testing.B) {
			compare(b, command, dir, fixtures+"/upstream/"+name+".yaml", "--binary", dir+"/manager", "--install", dir+"/rendered.yaml")
		})
	}
}

func compare(b *testing.B, command binary, dir string, args ...string) {
	then, now := &sweeps{B: b, command: binary(*release)}, &sweeps{B: b, command: command}
	then.run(dir+"/out-release", args...)
	now.run(dir+"/out-shared", append(args, "--focus", "{"+strings.Join(then.trials, ",")+"}")...)
	for _, s := range []*sweeps{then, now} {
		b.Logf("%d trials in %s, with %s of processor time, %d MB in all, and the first finding after %s",
			len(s.trials), s.took.Round(time.Second), s.worked.Round(time.Second), s.peakOfAll/1e6, s.finding.Round(time.Second))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(now.took.Seconds()/then.took.Seconds(), "x-time")
	b.ReportMetric(now.took.Seconds()*float64(runtime.NumCPU())/now.worked.Seconds(), "x-floor")
	b.ReportMetric(float64(now.peakOfAll)/float64(then.peakOfAll), "x-memory")
	if then.finding > 0 && now.finding > 0 {
		b.ReportMetric(now.finding.Seconds()/then.finding.Seconds(), "x-first-finding")
	}
}
