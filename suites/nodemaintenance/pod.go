package nodemaintenance

import (
	"context"
	"strings"

	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane/history"
	"github.com/telltale/telltale/internal/plane/nodes"
)

// removal says how far the removal of a pod has got.
type removal string

const (
	untouched   removal = "untouched"
	terminating removal = "terminating"
	gone        removal = "gone"
)

// pod is a pod of ours, with the history of its versions.
type pod struct {
	*corev1.Pod
	scene   scene
	history *history.History
}

func (s scene) key(kind string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.Namespace(), Name: s.Name(kind)}
}

func (s scene) startPod(start func(context.Context) (*corev1.Pod, error)) *pod {
	p := &pod{scene: s}
	s.step("setting up", func(ctx context.Context) (err error) {
		p.Pod, err = start(ctx)
		return err
	})
	p.history = s.History(p.Pod)
	return p
}

// runPod returns a new pod on the node, once it is Ready.
func (n *node) runPod(options ...nodes.PodOption) *pod {
	return n.scene.startPod(func(ctx context.Context) (*corev1.Pod, error) { return n.RunPod(ctx, n.scene.key("pod"), options...) })
}

func (n *node) runDaemonPod() *pod {
	return n.scene.startPod(func(ctx context.Context) (*corev1.Pod, error) { return n.RunDaemonSet(ctx, n.scene.key("ds")) })
}

// removal uses the last version that the watch delivered. It makes no request, so it may be polled.
func (p *pod) removal() removal {
	switch latest := p.history.Latest(); {
	case latest.Deleted || latest.Object.GetUID() != p.UID:
		return gone
	case latest.Object.GetDeletionTimestamp() != nil:
		return terminating
	default:
		return untouched
	}
}

// liveRemoval asks the apiserver. A removal is never undone, so "untouched" also covers the past.
func (p *pod) liveRemoval() removal {
	var now corev1.Pod
	err := p.scene.Client.Get(p.scene.Ctx, client.ObjectKeyFromObject(p.Pod), &now)
	p.scene.Must(client.IgnoreNotFound(err), "reading pod "+p.Name)
	switch {
	case apierrors.IsNotFound(err) || now.UID != p.UID:
		return gone
	case now.DeletionTimestamp != nil:
		return terminating
	default:
		return untouched
	}
}

func (p *pod) be(want removal, sentence string) types.GomegaMatcher {
	return match.That(sentence, func(got removal) (bool, string) { return got == want, "pod " + p.Name + " is " + string(got) })
}

func (p *pod) expect(want removal, sentence string) {
	p.scene.Expect(p.liveRemoval()).To(p.be(want, sentence))
}

func (p *pod) eviction(code int) audit.Request {
	return audit.Request{Verb: "create", Resource: "pods", Subresource: "eviction", Namespace: p.Namespace, Name: p.Name, Code: code}
}

// guardedPod is a pod whose disruption budget forbids its eviction.
type guardedPod struct {
	*pod
	budget *nodes.Budget
}

func (n *node) runGuardedPod() guardedPod {
	g := guardedPod{pod: n.runPod()}
	n.scene.step("setting up", func(ctx context.Context) (err error) {
		g.budget, err = n.Guard(ctx, n.scene.Name("pdb"), g.Pod)
		return err
	})
	n.scene.Logf("the budget %s forbids the eviction of pod %s", g.budget.Object.Name, g.Name)
	return g
}

func (g guardedPod) release() {
	g.scene.Logf("the budget %s allows the eviction", g.budget.Object.Name)
	g.scene.step("lifting the fault", g.budget.Allow)
}

const guardedStays = "a pod stays while its disruption budget forbids its eviction"

// block begins a maintenance of the pod's node, and returns once the subject has run into the budget.
func (g guardedPod) block(n *node) *maintenance {
	s := g.scene
	m := s.begin(n)
	met := func() bool {
		for _, refused := range s.logged().Where(g.eviction(429)) {
			if refused.UserAgent != s.Plane.Config.UserAgent {
				return true
			}
		}
		// A subject may also read the budget, and not try at all.
		return strings.Contains(m.state().Status.LastError, g.Name) || g.removal() != untouched
	}
	s.Eventually(m.state).Should(haveState("an attempt to evict pod "+g.Name, func(*state) bool { return met() }))
	g.expect(untouched, guardedStays)
	return m
}

// stall begins a maintenance of a stand-in, and returns once the subject has evicted a pod that will not finish
// terminating until the kubelet is resumed.
func (n *node) stall() (*maintenance, *pod) {
	p := n.runPod()
	n.Kubelet.Pause()
	n.scene.Logf("the kubelet of node %s finishes no pods", n.Name())
	m := n.scene.begin(n)
	n.scene.Eventually(p.removal).Should(p.be(terminating, "the node's pod is evicted, and given its grace period"))
	return m, p
}

func (n *node) resume() {
	n.scene.Logf("the kubelet of node %s works again", n.Name())
	n.Kubelet.Resume()
}
