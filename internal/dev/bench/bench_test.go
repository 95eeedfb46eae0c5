// Package bench measures telltale's speed and memory, each figure beside its baseline in the same run (make bench).
package bench

import (
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/telltale/telltale/harness"
	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/supervise"
)

func TestMain(m *testing.M) {
	log.SetLogger(funcr.New(func(string, string) {}, funcr.Options{})) // envtest complains without one
	m.Run()
}

func timed(do func()) time.Duration {
	started := time.Now()
	do()
	return time.Since(started)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// plainEnvtest starts and stops envtest with its defaults, on the same binaries.
func plainEnvtest(b *testing.B) func() {
	etcd, apiserver := testbed.Stock(b, binaries.Etcd), testbed.Stock(b, binaries.APIServer)
	return func() {
		env := &envtest.Environment{UseExistingCluster: new(false)}
		env.ControlPlane.Etcd, env.ControlPlane.GetAPIServer().Path = &envtest.Etcd{Path: etcd}, apiserver
		_, err := env.Start()
		NewWithT(b).Expect([]error{err, env.Stop()}).To(HaveEach(Succeed()))
	}
}

// againstEnvtest runs the baseline and the work in turns, so that both meet the same machine, and reports their medians.
// The baseline is run nine times at least: etcd's random election timeout varies it by a second.
func againstEnvtest(b *testing.B, rounds int, work func()) {
	baseline := plainEnvtest(b)
	var ours, theirs, worked []time.Duration
	for range rounds {
		for range (9 + rounds - 1) / rounds {
			theirs = append(theirs, timed(baseline))
		}
		before := processorTime(b)
		ours = append(ours, timed(work))
		worked = append(worked, processorTime(b)-before)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours).Seconds(), "s")
	b.ReportMetric(median(theirs).Seconds(), "envtest-s")
	b.ReportMetric(float64(median(ours))/float64(median(theirs)), "x-envtest")
	reportFloor(b, median(worked), median(theirs))
}

// processorTime is that of this process, and of all that it has started and that have ended.
func processorTime(b *testing.B) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		NewWithT(b).Expect(syscall.Getrusage(who, &usage)).To(Succeed())
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// reportFloor gives the time that work would take if it kept every core busy.
func reportFloor(b *testing.B, worked, unit time.Duration) {
	b.ReportMetric(worked.Seconds()/float64(runtime.NumCPU())/unit.Seconds(), "floor-x-envtest")
}

func BenchmarkStartStop(b *testing.B) {
	againstEnvtest(b, 9, func() {
		env, err := harness.Start(b.Context(), harness.Options{Offline: true})
		NewWithT(b).Expect(err).NotTo(HaveOccurred())
		NewWithT(b).Expect(env.Stop()).To(Succeed())
	})
}

// BenchmarkStop stops a plane that has 20 watches open and a cache held, and one that has neither.
func BenchmarkStop(b *testing.B) {
	g := NewWithT(b)
	var times [2][]time.Duration
	for range 3 {
		for i, busy := range []bool{false, true} {
			env := harness.New(b, harness.Options{Offline: true})
			if busy {
				secrets := kubernetes.NewForConfigOrDie(env.RESTConfig()).CoreV1().Secrets("")
				for range 20 {
					g.Expect(secrets.Watch(b.Context(), metav1.ListOptions{})).Error().NotTo(HaveOccurred())
				}
				g.Expect(env.HoldCache(b.Context(), corev1.Resource("podtemplates"))).Error().NotTo(HaveOccurred())
			}
			times[i] = append(times[i], timed(func() { g.Expect(env.Stop()).To(Succeed()) }))
		}
	}
	idle, busy := median(times[0]), median(times[1])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(idle.Milliseconds()), "idle-ms")
	b.ReportMetric(float64(busy.Milliseconds()), "busy-ms")
	b.ReportMetric(float64(busy)/float64(idle), "x-idle")
}

func BenchmarkRun(b *testing.B) {
	command := build(b)
	NewWithT(b).Expect(binaries.Source{Offline: true}.Reference(b.Context())).Error().NotTo(HaveOccurred())
	run := func(b *testing.B, tmp, flag string) {
		output, err := command.in(tmp, "run", "--offline", "--out", b.TempDir(), flag).CombinedOutput()
		NewWithT(b).Expect(err).NotTo(HaveOccurred(), string(output))
	}
	for _, c := range []struct {
		name, flag string
		rounds     int
	}{{"focus", "--focus=infra-errors/bad-password", 5}, {"core", "--level=core", 5}, {"strict", "--level=strict", 3}} {
		b.Run(c.name, func(b *testing.B) { againstEnvtest(b, c.rounds, func() { run(b, b.TempDir(), c.flag) }) })
	}
	b.Run("memory", func(b *testing.B) {
		tmp := b.TempDir()
		peak := command.peakMemory(b, tmp, 200*time.Millisecond, func() { run(b, tmp, "--level=strict") })
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(peak)/1e6, "peak-MB")
	})
}

// BenchmarkProxy writes in turns to two planes that differ only in whether the apiserver goes through the proxy.
func BenchmarkProxy(b *testing.B) {
	g := NewWithT(b)
	var clients [2]*kubernetes.Clientset
	for i := range clients {
		p, err := plane.Start(b.Context(), plane.Options{
			Etcd: testbed.Stock(b, binaries.Etcd), APIServer: supervise.Command{Args: []string{testbed.Stock(b, binaries.APIServer)}}, NoProxy: i == 0,
		})
		g.Expect(err).NotTo(HaveOccurred())
		defer func() { g.Expect(p.Stop()).To(Succeed()) }()
		clients[i] = p.Clientset
	}
	var times [2][]time.Duration
	for range 2000 {
		for i, client := range clients {
			var err error
			object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}, Data: map[string]string{"key": "value"}}
			times[i] = append(times[i], timed(func() {
				_, err = client.CoreV1().ConfigMaps("default").Create(b.Context(), object, metav1.CreateOptions{})
			}))
			g.Expect(err).NotTo(HaveOccurred())
		}
	}
	direct, proxied := median(times[0]), median(times[1])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(direct.Microseconds()), "direct-µs")
	b.ReportMetric(float64(proxied.Microseconds()), "proxied-µs")
	b.ReportMetric(100*float64(proxied-direct)/float64(direct), "%-added")
}
