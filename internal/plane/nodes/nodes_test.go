package nodes_test

import (
	"context"
	"testing"
	"time"

	"github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/harness"
	"github.com/telltale/telltale/internal/plane/nodes"
	"github.com/telltale/telltale/internal/timing"
)

const testTimeout = time.Minute

type fixture struct {
	*gomega.WithT
	ctx    context.Context
	client client.WithWatch
}

func key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: name}
}

func (f fixture) node(name string) *nodes.Node {
	n, err := nodes.Create(f.ctx, f.client, name)
	f.Expect(err).NotTo(gomega.HaveOccurred())
	return n
}

func (f fixture) pod(n *nodes.Node, name string) *corev1.Pod {
	pod, err := n.RunPod(f.ctx, key(name))
	f.Expect(err).NotTo(gomega.HaveOccurred())
	return pod
}

func (f fixture) evict(pod *corev1.Pod) error {
	return f.client.SubResource("eviction").Create(f.ctx, pod, &policyv1.Eviction{})
}

func (f fixture) get(obj client.Object) func() error {
	return func() error { return f.client.Get(f.ctx, client.ObjectKeyFromObject(obj), obj) }
}

func beNotFound() gomega.OmegaMatcher { return gomega.MatchError(apierrors.IsNotFound, "IsNotFound") }

func TestFixtures(t *testing.T) {
	c, err := client.NewWithWatch(harness.New(t, harness.Options{}).RESTConfig(), client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]func(fixture){
		"a paused kubelet catches up, and serves only its node": pausedKubelet,
		"a budget refuses until it allows":                      budget,
		"a DaemonSet owns its pod, and Release removes all":     daemonSet,
		"a borrowed worker is given back as it was":             borrowedWorker,
		"a pod that fits no node gets one Event":                unschedulablePod,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
			defer cancel()
			g := gomega.NewWithT(t)
			g.SetDefaultEventuallyTimeout(testTimeout)
			test(fixture{g, ctx, c})
		})
	}
}

func pausedKubelet(f fixture) {
	paused, working := f.node("paused"), f.node("working")
	defer paused.Kubelet.Stop()
	defer working.Kubelet.Stop()
	leaving := f.pod(paused, "leaving")
	paused.Kubelet.Pause()
	f.Expect(f.evict(leaving)).To(gomega.Succeed())
	arriving, err := paused.AddPod(f.ctx, key("arriving"))
	f.Expect(err).NotTo(gomega.HaveOccurred())

	f.pod(working, "marker")
	f.Expect(f.get(leaving)()).To(gomega.Succeed())
	f.Expect(f.get(arriving)()).To(gomega.Succeed())
	f.Expect(arriving.Status.Phase).To(gomega.Equal(corev1.PodPending))

	paused.Kubelet.Resume()
	f.Eventually(f.get(leaving)).Should(beNotFound())
	f.Eventually(func() (corev1.PodPhase, error) {
		err := f.get(arriving)()
		return arriving.Status.Phase, err
	}).Should(gomega.Equal(corev1.PodRunning))
}

func budget(f fixture) {
	n := f.node("budget")
	defer n.Kubelet.Stop()
	guarded, free := f.pod(n, "guarded"), f.pod(n, "free")
	b, err := n.Guard(f.ctx, "strict", guarded)
	f.Expect(err).NotTo(gomega.HaveOccurred())
	f.Expect(f.evict(guarded)).To(gomega.MatchError(apierrors.IsTooManyRequests, "IsTooManyRequests"))
	f.Expect(f.evict(free)).To(gomega.Succeed())

	f.Expect(b.Allow(f.ctx)).To(gomega.Succeed())
	f.Expect(f.evict(guarded)).To(gomega.Succeed())
	f.Eventually(f.get(guarded)).Should(beNotFound())
}

func daemonSet(f fixture) {
	n := f.node("daemon")
	pod, err := n.RunDaemonSet(f.ctx, key("agent"))
	f.Expect(err).NotTo(gomega.HaveOccurred())
	set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: "agent"}}
	f.Expect(f.get(set)()).To(gomega.Succeed())
	f.Expect(metav1.IsControlledBy(pod, set)).To(gomega.BeTrue())

	f.Expect(n.Release(f.ctx)).To(gomega.Succeed())
	for _, obj := range []client.Object{pod, set, n.Object} {
		f.Expect(f.get(obj)()).To(beNotFound())
	}
}

func borrowedWorker(f fixture) {
	worker := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "worker", Labels: map[string]string{"zone": "a"}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "theirs", Effect: corev1.TaintEffectPreferNoSchedule}}},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Images:     []corev1.ContainerImage{{Names: []string{"example.test/etcd:3"}}, {Names: []string{"example.test/pause@sha256:0", "example.test/pause:3"}}},
		},
	}
	f.Expect(f.client.Create(f.ctx, worker)).To(gomega.Succeed())
	defer nodes.StartKubelet(f.client, worker.Name).Stop()
	before := worker.DeepCopy()

	n, err := nodes.Borrow(f.ctx, f.client, worker.Name)
	f.Expect(err).NotTo(gomega.HaveOccurred())
	pod := f.pod(n, "real")
	f.Expect(pod.Spec.Containers[0].Image).To(gomega.Equal("example.test/pause:3"))
	f.Expect(n.Edit(f.ctx, func(node *corev1.Node) {
		node.Labels, node.Annotations, node.Spec.Unschedulable = map[string]string{"left": "over"}, map[string]string{"left": "over"}, true
		node.Spec.Taints[0] = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	})).To(gomega.Succeed())

	f.Expect(n.Release(f.ctx)).To(gomega.Succeed())
	f.Expect(f.get(pod)()).To(beNotFound())
	after := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: worker.Name}}
	f.Expect(f.get(after)()).To(gomega.Succeed())
	f.Expect(after.Spec).To(gomega.Equal(before.Spec))
	f.Expect(after.Labels).To(gomega.Equal(before.Labels))
	f.Expect(after.Annotations).To(gomega.BeEmpty())
}

func unschedulablePod(f fixture) {
	n := f.node("tainted")
	defer n.Kubelet.Stop()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "homeless"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}}}
	f.Expect(f.client.Create(f.ctx, pod)).To(gomega.Succeed())
	scheduler := &nodes.Scheduler{Client: f.client, Clock: timing.WallClock{}, Nodes: []string{n.Name(), "absent"}}
	for range 2 {
		scheduler.Schedule(f.ctx, pod)
		f.Expect(f.get(pod)()).To(gomega.Succeed())
	}
	var events corev1.EventList
	f.Expect(f.client.List(f.ctx, &events, client.MatchingFields{"reason": "FailedScheduling"})).To(gomega.Succeed())
	f.Expect(events.Items).To(gomega.ConsistOf(gomega.HaveField("Message", "0/1 nodes are available: 1 node(s) had untolerated taint(s).")))
}
