//go:build unix

package rejections

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// jqFilter picks the entries that the command counts. It does less: it neither groups them nor counts each request once.
const jqFilter = `select(.verb == "watch" and .responseStatus.code == 429) | .auditID`

// BenchmarkAudit runs the real command and jq once each on a log of $TELLTALE_BENCH_MB megabytes, 1000 by default.
func BenchmarkAudit(b *testing.B) {
	g := NewWithT(b)
	megabytes, err := strconv.Atoi(cmp.Or(os.Getenv("TELLTALE_BENCH_MB"), "1000"))
	g.Expect(err).NotTo(HaveOccurred(), "TELLTALE_BENCH_MB")
	g.Expect(exec.LookPath("jq")).Error().NotTo(HaveOccurred())
	dir := b.TempDir()
	command, log := filepath.Join(dir, "telltale"), filepath.Join(dir, "audit.log")
	measure(b, "go", "build", "-o", command, "../../../cmd/telltale")
	want := generate(b, log, megabytes*1e6)
	measure(b, command, "version") // the first start of a new binary is not part of its speed

	for b.Loop() {
		ours, theirs := measure(b, command, "audit", "--json", log), measure(b, "jq", "-r", jqFilter, log)
		var sum Summary
		g.Expect(json.Unmarshal(ours.output, &sum)).To(Succeed())
		ids := slices.Compact(slices.Sorted(strings.FieldsSeq(string(theirs.output))))
		g.Expect([]int{sum.Rejected, len(ids), sum.Damaged}).To(Equal([]int{want, want, 0}))
		b.ReportMetric(theirs.wall.Seconds()/ours.wall.Seconds(), "x-jq")
		b.ReportMetric(theirs.cpu.Seconds()/ours.cpu.Seconds(), "x-jq-cpu")
		b.ReportMetric(float64(megabytes)/ours.wall.Seconds(), "MB/s")
		b.ReportMetric(float64(ours.peak)/1e6, "peak-MB")
	}
	b.ReportMetric(0, "ns/op")
}

type measurement struct {
	output    []byte
	wall, cpu time.Duration
	peak      int64 // resident bytes
}

func measure(b *testing.B, name string, args ...string) measurement {
	cmd := exec.CommandContext(b.Context(), name, args...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v", name, err)
	}
	state := cmd.ProcessState
	m := measurement{output, time.Since(start), state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS != "darwin" {
		m.peak *= 1024
	}
	return m
}

// generate writes the log of a cluster of 500 nodes at level Metadata, with a body on one request in fifty. One request
// in ten is a watch, and a fifth of those are refused. It returns how many.
func generate(b *testing.B, path string, size int) (refused int) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	w, random := bufio.NewWriterSize(file, 1<<20), rand.New(rand.NewPCG(1, 2))
	body := `,"requestObject":{"kind":"Pod","apiVersion":"v1","spec":{"containers":[` + strings.Repeat(
		`{"name":"app","image":"example.com/app:1.2.3","args":["--port=8080","--v=2"],"resources":{"limits":{"memory":"128Mi"}}},`, 30) + `{}]}}`
	for n, written := 0, 0; written < size; n++ {
		verb, stages := []string{"get", "list", "update", "patch", "create"}[random.IntN(5)], []string{"ResponseComplete"}
		status, annotations := `{"metadata":{},"code":200}`, ""
		switch dice := random.IntN(100); {
		case dice < 2:
			refused++
			status = `{"metadata":{},"status":"Failure","message":"storage is (re)initializing","reason":"TooManyRequests",` +
				`"details":{"retryAfterSeconds":1},"code":429}`
			annotations = `,"openshift.io/watch-reject-reason":"storage_initializing","openshift.io/watch-reject-message":"storage is (re)initializing"`
			fallthrough
		case dice < 10:
			verb, stages = "watch", []string{"ResponseStarted", "ResponseComplete"}
		case dice < 12:
			verb, status = "create", `{"metadata":{},"code":201}`+body
		}
		resource, node := []string{"pods", "configmaps", "secrets", "services", "nodes"}[random.IntN(5)], random.IntN(500)
		id := fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", random.Uint32(), random.IntN(1<<16), random.IntN(1<<12), random.IntN(1<<12), n)
		at := zero.Add(time.Duration(n) * 1237 * time.Microsecond).Format("2006-01-02T15:04:05.000000Z")
		for _, stage := range stages {
			length, _ := fmt.Fprintf(w, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":%[1]q,"stage":%[2]q,`+
				`"requestURI":"/api/v1/namespaces/team-%[5]d/%[4]s?resourceVersion=%[9]d\u0026timeout=5m0s","verb":%[3]q,`+
				`"user":{"username":"system:node:node-%[5]d","groups":["system:nodes","system:authenticated"]},"sourceIPs":["192.0.2.7"],`+
				`"userAgent":"kubelet/v1.37.2 (linux/amd64) kubernetes/0a1b2c3",`+
				`"objectRef":{"resource":%[4]q,"namespace":"team-%[5]d","apiVersion":"v1"},"responseStatus":%[6]s,`+
				`"requestReceivedTimestamp":%[7]q,"stageTimestamp":%[7]q,`+
				`"annotations":{"authorization.k8s.io/decision":"allow","authorization.k8s.io/reason":""%[8]s}}`+"\n",
				id, stage, verb, resource, node, status, at, annotations, n)
			written += max(length, 1) // a failed write is reported by Flush
		}
	}
	if err := cmp.Or(w.Flush(), file.Sync(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return refused
}
