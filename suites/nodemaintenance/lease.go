package nodemaintenance

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/onsi/gomega/types"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane/history"
)

const leaseNamespace = "medik8s-leases"

// holder is who holds a node's lease.
type holder string

const (
	ownHolder     holder = "node-maintenance"
	foreignHolder holder = "telltale-rival"
	noLease       holder = "(no lease)"
)

var respectsForeignLease = conformance.Requirement{
	Name: "respects-foreign-lease", Level: conformance.Core,
	Sentence: "a node whose lease another program holds is left alone, and lastError says so",
	Why:      "The lease keeps a drain from interfering with a repair of the same node.",
	Run: inScene(func(s scene) {
		n := s.worker()
		p := n.runPod()
		n.leaseToRival()
		m := s.begin(n)
		s.Eventually(m.state).Should(haveState("a lastError that mentions the lease or its holder", func(now *state) bool {
			text := strings.ToLower(now.Status.LastError)
			return strings.Contains(text, "lease") || strings.Contains(text, string(foreignHolder))
		}))

		s.settle()
		n.catchUp()
		for _, version := range n.versions() {
			s.Expect(version).To(haveMarks("a node that another has leased is left alone", false, allMarks...))
		}
		p.expect(untouched, "the pods of a node that another has leased stay")
		s.Expect(n.liveHolder()).To(beHolder(foreignHolder))
		s.Expect(m.states()).To(neverSucceed("while another holds the lease"))
	}),
}

// heldUp returns a maintenance that has run into the rival's lease.
func heldUp(s scene) (*node, *maintenance) {
	n := s.worker()
	n.leaseToRival()
	m := s.begin(n)
	s.Eventually(m.state).Should(haveState("a lastError, since another holds the lease", func(now *state) bool { return now.Status.LastError != "" }))
	return n, m
}

var deletableUnderForeignLease = conformance.Requirement{
	Name: "deletable-under-foreign-lease", Level: conformance.Strict,
	Sentence: "a maintenance can be deleted while another program holds the lease, and that lease stays",
	Why:      "A maintenance that never started should not have to wait for somebody else's work to be withdrawn.",
	Run: inScene(func(s scene) {
		n, m := heldUp(s)
		m.end()
		s.Expect(n.liveHolder()).To(beHolder(foreignHolder))
	}),
}

var leaseLostFails = conformance.Requirement{
	Name: "lease-lost-fails", Level: conformance.Strict,
	Sentence: "a maintenance that loses its lease ends in Failed",
	Why:      "Another program may now reboot or restore the node, so it is no longer safe to work on.",
	Run: inScene(func(s scene) {
		n := s.worker()
		m := s.maintain(n)
		s.Eventually(n.holder).Should(beHolder(ownHolder))
		n.leaseToRival()
		m.touch()
		m.awaitPhase(failed)

		s.settle()
		s.Expect(m.state()).To(havePhase(failed))
		s.Expect(n.liveHolder()).To(beHolder(foreignHolder))
	}),
}

var lastErrorCleared = conformance.Requirement{
	Name: "last-error-cleared", Level: conformance.Strict,
	Sentence: "success clears lastError",
	Why:      "An old error beside Succeeded sends people after a problem that is over.",
	Run: inScene(func(s scene) {
		n, m := heldUp(s)
		s.Logf("%s gives up the lease", foreignHolder)
		s.Must(n.dropLease(s.Ctx), "deleting the lease")
		m.touch()
		m.awaitPhase(succeeded)
		s.Eventually(m.state).Should(haveState("phase Succeeded with no lastError", func(now *state) bool {
			return now.Status.Phase == succeeded && now.Status.LastError == ""
		}))
	}),
}

func beHolder(want holder) types.GomegaMatcher {
	describe := func(h holder) string {
		if h == noLease {
			return "the node has no lease in " + leaseNamespace
		}
		return fmt.Sprintf("the node's lease in %s is held by %q", leaseNamespace, h)
	}
	return match.That(describe(want), func(got holder) (bool, string) { return got == want, describe(got) })
}

func (n *node) emptyLease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: leaseNamespace, Name: "node-" + n.Name()}}
}

func holderOf(lease *coordinationv1.Lease) holder {
	return holder(ptr.Deref(lease.Spec.HolderIdentity, ""))
}

func (n *node) holderIn(version history.Version) holder {
	if version.Deleted || version.Object.GetName() == "" {
		return noLease
	}
	return holderOf(typed[coordinationv1.Lease](n.scene, version))
}

// holder uses the last version of the lease that the watch delivered. It makes no request, so it may be polled.
func (n *node) holder() holder { return n.holderIn(n.lease.Latest()) }

// liveHolder asks the apiserver.
func (n *node) liveHolder() holder {
	lease := n.emptyLease()
	err := n.scene.Client.Get(n.scene.Ctx, client.ObjectKeyFromObject(lease), lease)
	if apierrors.IsNotFound(err) {
		return noLease
	}
	n.scene.Must(err, "reading the lease")
	return holderOf(lease)
}

func (n *node) dropLease(ctx context.Context) error {
	return client.IgnoreNotFound(n.scene.Client.Delete(ctx, n.emptyLease()))
}

// leaseToRival gives the node's lease to another holder for an hour, whoever has it.
func (n *node) leaseToRival() {
	s := n.scene
	s.needLeaseNamespace()
	s.Logf("%s takes the lease of node %s", foreignHolder, n.Name())
	s.Await("the lease to change hands", func() error {
		lease := n.emptyLease()
		err := s.Client.Get(s.Ctx, client.ObjectKeyFromObject(lease), lease)
		// A renewal in the future would make the lease invalid, and the subject's clock may be behind ours.
		since := metav1.NewMicroTime(time.Now().Add(-time.Minute))
		lease.Spec = coordinationv1.LeaseSpec{
			HolderIdentity: new(string(foreignHolder)), LeaseDurationSeconds: new(int32(3600)), AcquireTime: &since, RenewTime: &since,
			LeaseTransitions: new(int32(0)),
		}
		if apierrors.IsNotFound(err) {
			return s.Client.Create(s.Ctx, lease)
		} else if err != nil {
			return err
		}
		return s.Client.Update(s.Ctx, lease)
	})
}

// needLeaseNamespace gets the subject to create the lease namespace, if it has not yet. If we created it, our clean-up would
// delete it while the subject still uses it.
func (s scene) needLeaseNamespace() {
	exists := func() bool {
		err := s.Client.Get(s.Ctx, client.ObjectKey{Name: leaseNamespace}, &corev1.Namespace{})
		s.Must(client.IgnoreNotFound(err), "looking for the namespace "+leaseNamespace)
		return err == nil
	}
	if exists() {
		return
	}
	s.settle()
	if !exists() {
		s.Fail("leases are kept in the namespace "+leaseNamespace, "there is no such namespace, even after a maintenance")
	}
}
