package nodemaintenance

import (
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/plane/history"
)

// cordonsBeforeDraining takes the order of writes from their resource versions. Neither the times at which separate
// watches deliver, nor an audit log without bodies, can say which write came first and what it did.
var cordonsBeforeDraining = conformance.Requirement{
	Name: "cordons-before-draining", Level: conformance.Core,
	Sentence: "the lease, the taints and the cordon are in place before the first eviction",
	Why:      "Otherwise an evicted pod's replacement can land on the same node, or another program can disrupt it at the same time.",
	Run: inScene(func(s scene) {
		n := s.worker()
		probe := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace(), Name: s.Name("probe")}}
		first := s.bareNode()
		s.Create(probe)
		p := n.runPod()
		last := s.bareNode()
		if !s.precedes(first.Object, probe) || !s.precedes(probe, p) || !s.precedes(p, last.Object) {
			s.Skip("this cluster keeps nodes, leases and pods in separate stores, so the order of writes to them cannot be told")
		}

		s.maintain(n)
		s.Eventually(p.removal).Should(p.be(gone, "the node's pod is gone when the maintenance succeeds"))
		versions := p.history.Versions()
		eviction := versions[slices.IndexFunc(versions, func(v history.Version) bool {
			return v.Deleted || v.Object.GetDeletionTimestamp() != nil
		})].Object

		n.await(haveMarks("the node is cordoned and tainted", true, closingMarks...))
		nodeVersions := n.versions()
		for _, m := range closingMarks {
			if !s.precedes(nodeVersions[slices.IndexFunc(nodeVersions, m.on)], eviction) {
				s.Fail(m.name+" is in place before the first eviction", "it came after the eviction of pod "+p.Name)
			}
		}
		s.Eventually(n.holder).Should(beHolder(ownHolder))
		leaseVersions := n.lease.Versions()
		taken := slices.IndexFunc(leaseVersions, func(v history.Version) bool { return n.holderIn(v) == ownHolder })
		if !s.precedes(leaseVersions[taken].Object, eviction) {
			s.Fail("the lease is taken before the first eviction", "it came after the eviction of pod "+p.Name)
		}
	}),
}

func (s scene) precedes(a, b metav1.Object) bool {
	order, err := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion())
	s.Must(err, "comparing resource versions")
	return order < 0
}
