package nodemaintenance

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/history"
	"github.com/telltale/telltale/internal/plane/nodes"
)

const excludeLabel = "remediation.medik8s.io/exclude-from-remediation"

// mark is one of the changes that put a node into maintenance.
type mark struct {
	name string
	on   func(*corev1.Node) bool
}

var (
	cordon       = mark{"the cordon", func(n *corev1.Node) bool { return n.Spec.Unschedulable }}
	label        = mark{"the label " + excludeLabel, func(n *corev1.Node) bool { return n.Labels[excludeLabel] == "true" }}
	cordonTaint  = taint(corev1.TaintNodeUnschedulable)
	drainTaint   = taint("medik8s.io/drain")
	allMarks     = []mark{cordon, cordonTaint, drainTaint, label}
	closingMarks = []mark{cordon, cordonTaint, drainTaint} // those that keep new pods away
)

func taint(key string) mark {
	return mark{"the taint " + key, func(n *corev1.Node) bool {
		return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key && t.Effect == corev1.TaintEffectNoSchedule })
	}}
}

// haveMarks matches a node that has all of the marks, or none.
func haveMarks(want string, present bool, marks ...mark) types.GomegaMatcher {
	return match.That(want, func(n *corev1.Node) (bool, string) {
		var wrong []string
		for _, m := range marks {
			if m.on(n) != present {
				wrong = append(wrong, m.name)
			}
		}
		verb := "has"
		if present {
			verb = "lacks"
		}
		return len(wrong) == 0, fmt.Sprintf("node %s %s %s", n.Name, verb, strings.Join(wrong, ", "))
	})
}

func beInMaintenance() types.GomegaMatcher {
	return haveMarks("the node is cordoned, tainted and labelled", true, allMarks...)
}

func beRestored() types.GomegaMatcher {
	return haveMarks("the cordon, taints and label of the maintenance are gone", false, allMarks...)
}

// node is a node that a requirement may drain, with the histories of the node and of its lease.
type node struct {
	*nodes.Node
	scene          scene
	history, lease *history.History
}

// worker returns a real worker where the plane has one, and otherwise a stand-in. A requirement may call it once.
func (s scene) worker() *node {
	if !s.Plane.Has(plane.Kubelets) {
		return s.standIn()
	}
	var list corev1.NodeList
	s.Must(s.Client.List(s.Ctx, &list), "listing nodes")
	i := slices.IndexFunc(list.Items, func(n corev1.Node) bool {
		_, controlPlane := n.Labels["node-role.kubernetes.io/control-plane"]
		return !controlPlane && n.Labels[plane.LabelKey] != plane.LabelValue
	})
	if i < 0 {
		s.Skip("this needs a worker node, and the cluster has none")
	}
	n := &node{scene: s}
	s.step("borrowing a worker", func(ctx context.Context) (err error) {
		n.Node, err = nodes.Borrow(ctx, s.Client, list.Items[i].Name)
		return err
	})
	s.Defer(n.Release)
	s.Defer(n.dropLease)
	return n.recorded()
}

// standIn returns a Node object of our own, whose kubelet can be paused.
func (s scene) standIn() *node { return s.bareNode().recorded() }

// bareNode is a stand-in with no history.
func (s scene) bareNode() *node {
	created, err := nodes.Create(s.Ctx, s.Client, s.Name("node"))
	s.Must(err, "setting up")
	n := &node{Node: created, scene: s}
	// The Scene's client removes the objects, and only after the maintenances that a deployed subject is still working on.
	s.Defer(func(context.Context) error { n.Kubelet.Stop(); return nil })
	if s.Subject.Own() && s.Plane.Kind != plane.Envtest {
		s.Defer(n.dropLease)
	}
	return n
}

func (n *node) recorded() *node {
	n.history, n.lease = n.scene.History(n.Object), n.scene.History(n.emptyLease())
	return n
}

// latest is the last version that the watch has brought. It may be polled.
func (n *node) latest() *corev1.Node { return typed[corev1.Node](n.scene, n.history.Latest()) }

// live asks the apiserver.
func (n *node) live() *corev1.Node {
	now := &corev1.Node{}
	n.scene.Must(n.scene.Client.Get(n.scene.Ctx, client.ObjectKeyFromObject(n.Object), now), "reading node "+n.Name())
	return now
}

func (n *node) versions() (all []*corev1.Node) {
	for _, version := range n.history.Versions() {
		all = append(all, typed[corev1.Node](n.scene, version))
	}
	return all
}

// edit changes the node, and returns once its history has caught up with that.
func (n *node) edit(what string, change func(*corev1.Node)) {
	n.scene.Logf("%s", what)
	n.scene.Must(n.Edit(n.scene.Ctx, change), "changing node "+n.Name())
	n.catchUp()
}

// catchUp returns once the history holds every version so far.
func (n *node) catchUp() {
	current := n.live().ResourceVersion
	n.scene.Await("the watch on node "+n.Name(), func() error {
		if !slices.ContainsFunc(n.history.Versions(), func(v history.Version) bool { return v.Object.GetResourceVersion() == current }) {
			return fmt.Errorf("it has not brought version %s", current)
		}
		return nil
	})
}

// await waits until the node, as it is from now on, matches.
func (n *node) await(matcher types.GomegaMatcher) {
	n.catchUp()
	n.scene.Eventually(n.latest).Should(matcher)
}
