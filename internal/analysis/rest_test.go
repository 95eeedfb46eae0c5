package analysis

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestAHeartbeatIsNoChange(t *testing.T) {
	version := func(at time.Duration, resource, name string) record.Version {
		return record.Version{At: at, Ref: record.Ref{Resource: resource, Namespace: "ns", Name: name}}
	}
	r := &record.Record{Versions: []record.Version{version(1, "configmaps", "child"), version(2, "configmaps", "leader"), version(3, "leases.coordination.k8s.io", "leader")}}
	renewals := map[string]bool{requestKey(record.Request{Call: record.Call{Verb: "update", Resource: "configmaps"}, Target: "ns/leader"}): true}
	g := NewWithT(t)
	g.Expect((&Baseline{Own: OwnWork{Requests: renewals}, Periodic: renewals}).LastChange(r)).To(BeEquivalentTo(1))
	g.Expect((&Baseline{Periodic: renewals}).LastChange(r)).To(BeEquivalentTo(2), "it is made for the applied objects")
}
