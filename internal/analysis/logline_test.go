package analysis

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestTheLogLineIsTheFirstThatQuotesTheFault(t *testing.T) {
	const reply = `configmaps "w" is forbidden: the user cannot create this resource`
	call := record.Call{Verb: "create", Resource: "configmaps"}
	logLine := func(lines ...string) string {
		p := record.Process{Output: []record.Line{{At: 1, Text: "before the fault: " + reply}}}
		for _, text := range lines {
			p.Output = append(p.Output, record.Line{At: 3, Text: text})
		}
		r := record.Record{
			Faults: []record.Fault{{Site: record.Site{Call: call}, Fired: 2}}, Processes: []record.Process{p},
			Requests: []record.Request{{At: 2, Call: call, Status: 403, Injected: true, Fault: 1, Reply: reply}},
		}
		return LogLine(r.About(0))
	}
	g := NewWithT(t)
	g.Expect(logLine("reconciling")).To(BeEmpty())
	g.Expect(logLine("reconciling", "took 403 ms", "  E0102 "+reply, reply)).To(Equal("E0102 " + reply))
	g.Expect(logLine("reconciling", "cannot make the ConfigMap")).To(Equal("cannot make the ConfigMap"))
	quoted := `"writing: ` + strings.ReplaceAll(reply, `"`, `\"`) + `"`
	g.Expect(logLine(`{"level":"error","msg":"Reconciler error",` + strings.Repeat(`"key":"value",`, 40) + `"error":` + quoted + `}`)).To(
		Equal(`{"level":"error","msg":"Reconciler error","key":"value","key… ` + quoted))
}
