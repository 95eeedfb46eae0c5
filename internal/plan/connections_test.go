package plan

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

var cacheOverTCP = record.Call{Service: "cache", Verb: record.TCP}

func TestAServiceOverTCPGetsOnlyTheFaultsOfConnections(t *testing.T) {
	p := only(calls, calling([]record.Call{cacheOverTCP}, record.Create), &analysis.Baseline{})
	NewWithT(t).Expect(namesOf(p)).To(ConsistOf("create.cache-tcp.unreachable", "create.cache-tcp.cut", "create.cache-tcp.hanging"))
}

func TestASecondFaultMakesAServiceOverTCPUnreachable(t *testing.T) {
	clean := calling([]record.Call{api("create", "pods")}, record.Create)
	p := planOf(clean, clean)
	first := p.Trials[slices.IndexFunc(p.Trials, func(t Trial) bool { return t.Name == "create.create-pods.refused" })]
	underFault := &record.Record{Faults: []record.Fault{{Fired: 1, Lifted: 3}}, Requests: []record.Request{{At: 2, Call: cacheOverTCP}}}
	NewWithT(t).Expect(p.FollowUps(first, underFault)).To(ConsistOf(HaveField("Name", "create.create-pods.refused+cache-tcp.unreachable")))
}
