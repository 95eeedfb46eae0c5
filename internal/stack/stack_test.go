package stack

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func describe(frames []record.Frame) string {
	var parts []string
	for _, f := range frames {
		parts = append(parts, strings.TrimSpace(f.Position()+" "+f.Function))
	}
	return strings.Join(parts, ", ")
}

// dump has a reconciler's call, an informer's call, and a goroutine that makes none. The verbs are the starts of paths.
const dump = `SIGQUIT: quit
PC=0x48b1a1 m=0 sigcode=0

goroutine 1 gp=0xc000002380 m=nil [select]:
main.main()
	%[1]scmd/main.go:61 +0x8b fp=0xc0 sp=0xc1 pc=0x1

goroutine 90 gp=0xc0003 m=nil [select]:
golang.org/x/net/http2.(*ClientConn).roundTrip(0xc000, 0xc001, 0x0)
	%[2]sgolang.org/x/net@v0.49.0/http2/transport.go:1416 +0x425 fp=0xc0 sp=0xc1 pc=0x1
net/http.(*Client).Do(...)
	%[3]snet/http/client.go:587
shop/internal/controller.(*Reconciler).serve.func1({0x1c, 0xc0}, 0xc0)
	%[1]sinternal/controller/site.go:54 +0x1a5 fp=0xc0 sp=0xc1 pc=0x1
sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).Reconcile(0x1, {0x1c?, 0xc0?})
	%[2]ssigs.k8s.io/controller-runtime@v0.23.1/pkg/internal/controller/controller.go:222 +0x1ab fp=0xc0 sp=0xc1 pc=0x1
runtime.goexit({})
	%[3]sruntime/asm_amd64.s:1693 +0x1 fp=0xc0 sp=0xc1 pc=0x1
created by main.main in goroutine 1
	%[1]scmd/main.go:50 +0x25

goroutine 91 [select]:
net/http.(*persistConn).roundTrip(0xc000)
	%[3]snet/http/transport.go:2911 +0x83e
k8s.io/client-go/tools/cache.(*Reflector).list.func1()
	%[1]svendor/k8s.io/client-go/tools/cache/reflector.go:600 +0x1
`

func TestTheCallersInADumpHaveOnlyTheirOwnFrames(t *testing.T) {
	for name, starts := range map[string][3]string{
		"a plain build": {"/my work/shop/", "/root/go/pkg/mod/", "/usr/local/go/src/"},
		"-trimpath":     {"shop/", "", ""},
		"go install":    {"example.com/shop@v1.2.0/", "", ""},
	} {
		callers := Callers(fmt.Sprintf(dump, starts[0], starts[1], starts[2]))
		NewWithT(t).Expect(callers).To(HaveExactElements(
			WithTransform(describe, Equal(starts[0]+"internal/controller/site.go:54 controller.(*Reconciler).serve.func1")), BeEmpty()), name)
	}
	NewWithT(t).Expect(Callers("shutting down\n")).To(BeEmpty())
}

func TestACrashHasItsOwnStackInAnyLanguage(t *testing.T) {
	for _, c := range []struct{ report, output, want string }{
		{"panic: ", `panic: boom [recovered]
[signal SIGSEGV: segmentation violation]

goroutine 7 [running]:
main.guard.func1()
	/app/guard.go:9 +0x1
panic({0x1, 0x2})
	/usr/local/go/src/runtime/panic.go:783 +0x132
main.work(0x0)
	/app/main.go:12 +0x1d
created by main.main in goroutine 1
	/app/main.go:5 +0x1a

goroutine 1 [sleep]:
main.main()
	/app/main.go:6 +0x1a`, "/app/main.go:12 main.work"},
		{"Observed", `ERROR	Observed a panic	{"panic": "boom", "stacktrace": "goroutine 9 [running]:\npanic({0x1?, 0x2?})\n\truntime/panic.go:783 +0x132\n` +
			`shop/c.(*R).Reconcile(0x0)\n\tshop/c/r.go:30 +0x1\ncreated by sync.(*WaitGroup).Go in goroutine 5\n\tsync/waitgroup.go:237 +0x73\n"}
shop/c.(*R).Reconcile
	shop/c/r.go:30`, "shop/c/r.go:30 c.(*R).Reconcile"},
		{"KeyError", `Traceback (most recent call last):
  File "/app/old.py", line 1, in handled
ValueError: earlier
retrying
done
Traceback (most recent call last):
  File "/app/op.py", line 9, in <module>
    main()
    ~~~~^^
  File "/app/op.py", line 5, in main
    get()
  File "/usr/lib/python3.13/site-packages/kubernetes/rest.py", line 77, in get
    raise KeyError
KeyError: 'id'`, "/app/op.py:5 main, /app/op.py:9 <module>"},
		{"Exception", `Exception in thread "main" java.lang.NullPointerException
	at java.base/java.util.Objects.requireNonNull(Objects.java:233)
	at com.shop.Reconciler.reconcile(Reconciler.java:41)
	at io.javaoperatorsdk.operator.Controller.run(Controller.java:150)`, "com/shop/Reconciler.java:41 com.shop.Reconciler.reconcile"},
		{"Node.js", `/app/op.js:3
  site.status.id
              ^

TypeError: Cannot read properties of undefined (reading 'id')
    at reconcile (/app/op.js:3:15)
    at Watch.emit (/app/node_modules/watch/index.js:10:2)
    at async file:///app/main.mjs:8:1
    at process.processTicksAndRejections (node:internal/process/task_queues:105:5)

Node.js v22.1.0`, "/app/op.js:3 reconcile, /app/main.mjs:8"},
		{"Unhandled", `Unhandled exception. System.NullReferenceException: Object reference not set to an instance of an object.
   at Shop.Reconciler.Run(Site site) in /src/Reconciler.cs:line 12
   at KubeOps.Watcher.OnEvent()`, "/src/Reconciler.cs:12 Shop.Reconciler.Run"},
		{"op.rb", "op.rb:3:in 'Object#work': boom (RuntimeError)\n\tfrom /var/lib/gems/3.3.0/gems/k/watch.rb:9:in `each'\n\tfrom op.rb:7:in '<main>'",
			"op.rb:3 Object#work, op.rb:7 <main>"},
		{"thread", "thread 'main' panicked at src/main.rs:21:5:\ncalled `Option::unwrap()` on a `None` value", "src/main.rs:21"},
		{"PHP", "PHP Fatal error:  Uncaught Exception: boom in /app/op.php:3\nStack trace:\n#0 /app/op.php(7): work()\n#1 {main}", "/app/op.php:3, /app/op.php:7"},
		{"**", "** (RuntimeError) boom\n    (shop 0.1.0) lib/shop.ex:12: Shop.work/1", "lib/shop.ex:12 Shop.work/1"},
		{"terminate", "terminate called after throwing an instance of 'int'", ""},
	} {
		var output []record.Line
		for text := range strings.SplitSeq(c.output, "\n") {
			output = append(output, record.Line{Text: text})
		}
		report := slices.IndexFunc(output, func(line record.Line) bool {
			return strings.HasPrefix(strings.TrimPrefix(line.Text, "ERROR\t"), c.report)
		})
		NewWithT(t).Expect(describe(OfCrash(output, report))).To(Equal(c.want), c.report)
	}
}

func TestPathsAreMadeRelativeToTheRepository(t *testing.T) {
	files := fstest.MapFS{}
	for _, name := range strings.Fields("cmd/main.go operator/go.mod operator/internal/site.go a/go.mod a/twin.go b/go.mod b/twin.go src/main/java/com/shop/R.java") {
		files[name] = &fstest.MapFile{}
	}
	for printed, want := range map[string]string{
		"/home/me/shop/operator/internal/site.go":         "operator/internal/site.go",
		"/workspace/internal/site.go /elsewhere/other.go": "operator/internal/site.go /elsewhere/other.go",
		"example.com/shop/v2/internal/site.go":            "operator/internal/site.go",
		"./cmd/main.go":                                   "cmd/main.go",
		"com/shop/R.java":                                 "src/main/java/com/shop/R.java",
		"/shop/b/twin.go":                                 "b/twin.go",
		"/workspace/twin.go":                              "/workspace/twin.go",
		"/other/pkg/sync.go /other/cmd/main.go":           "/other/pkg/sync.go /other/cmd/main.go",
		"../../etc/passwd":                                "../../etc/passwd",
	} {
		var frames []record.Frame
		for file := range strings.FieldsSeq(printed) {
			frames = append(frames, record.Frame{File: file})
		}
		NewWithT(t).Expect(strings.NewReplacer(":0", "", ",", "").Replace(describe(NewRepository(files).Locate(frames)))).To(Equal(want))
	}
}
