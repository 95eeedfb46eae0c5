package nodes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/timing"
)

// Scheduler binds each pod to the first of its nodes whose labels, taints and cordon allow that. It does not look at resources, ports,
// affinity between pods or topology spread, so that one node is enough for any number of replicas. It is safe for concurrent use.
type Scheduler struct {
	Client client.Client
	Clock  timing.Clock
	// Nodes are the names of those that have a kubelet. They need not exist yet.
	Nodes []string
	// Bound is called with each pod that has got a node.
	Bound func(*corev1.Pod)

	mu       sync.Mutex
	waiting  map[types.UID]*corev1.Pod
	withheld func(*corev1.Pod) bool
}

// Schedule takes a new version of a pod that has no node. One that fits nowhere is marked Unschedulable, and waits for Retry.
func (s *Scheduler) Schedule(ctx context.Context, pod *corev1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = map[types.UID]*corev1.Pod{}
	}
	s.waiting[pod.UID] = pod
	s.place(ctx, pod)
}

// Forget takes a pod that has gone, or has got a node.
func (s *Scheduler) Forget(uid types.UID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.waiting, uid)
}

// Retry tries the waiting pods again, as after a node has changed.
func (s *Scheduler) Retry(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pod := range s.waiting {
		s.place(ctx, pod)
	}
}

// Withhold has no node find room for the pods that pass a test, in place of an earlier test. With nil, there is room for all.
func (s *Scheduler) Withhold(ctx context.Context, test func(*corev1.Pod) bool) {
	s.mu.Lock()
	s.withheld = test
	s.mu.Unlock()
	s.Retry(ctx)
}

// place ignores a write that fails. The pod has then gone or changed, and its new version will come.
func (s *Scheduler) place(ctx context.Context, pod *corev1.Pod) {
	if len(pod.Spec.SchedulingGates) > 0 || pod.DeletionTimestamp != nil {
		return
	}
	obstacles := map[string]int{}
	for _, name := range s.Nodes {
		var node corev1.Node
		if err := s.Client.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
			continue
		}
		why := obstacle(pod, &node)
		if why == "" && s.withheld != nil && s.withheld(pod) {
			why = "Too many pods"
		}
		if why != "" {
			obstacles[why]++
			continue
		}
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: name}}
		if s.Client.SubResource("binding").Create(ctx, pod, binding) == nil {
			delete(s.waiting, pod.UID)
			s.Bound(pod)
		}
		return
	}
	s.markUnschedulable(ctx, pod.DeepCopy(), obstacles)
}

// obstacle says why a pod does not fit a node, in kube-scheduler's words. It is empty if the pod fits.
func obstacle(pod *corev1.Pod, node *corev1.Node) string {
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	forbids := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	_, tainted := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, forbids, true)
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node) // a term that cannot be parsed matches nothing
	switch {
	case node.Spec.Unschedulable && !scheduling.TolerationsTolerateTaint(logr.Discard(), pod.Spec.Tolerations, cordon, true):
		return "node(s) were unschedulable"
	case tainted:
		return "node(s) had untolerated taint(s)"
	case !matches:
		return "node(s) didn't match Pod's node affinity/selector"
	}
	return ""
}

// markUnschedulable says why in the pod's status and in an Event, unless the status says so already. obstacles counts the nodes by their obstacle.
func (s *Scheduler) markUnschedulable(ctx context.Context, pod *corev1.Pod, obstacles map[string]int) {
	nodes, parts := 0, []string{}
	for _, why := range slices.Sorted(maps.Keys(obstacles)) {
		nodes, parts = nodes+obstacles[why], append(parts, fmt.Sprint(obstacles[why], " ", why))
	}
	message := fmt.Sprintf("0/%d nodes are available: %s.", nodes, strings.Join(parts, ", "))
	if nodes == 0 {
		message = "no nodes available to schedule pods"
	}
	now := metav1.NewTime(s.Clock.Now())
	condition := setCondition(pod, corev1.PodScheduled, false, corev1.PodReasonUnschedulable, now)
	if condition.Message == message {
		return
	}
	condition.Message = message
	if err := s.Client.Status().Update(ctx, pod); err != nil {
		return
	}
	_ = s.Client.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, Name: fmt.Sprint(pod.UID, ".", pod.ResourceVersion)},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Type:           corev1.EventTypeWarning, Reason: "FailedScheduling", Message: message,
		Source: corev1.EventSource{Component: corev1.DefaultSchedulerName}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
}
