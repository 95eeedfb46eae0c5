package nodes

import (
	"context"
	"sync"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/timing"
)

// Kubelet stands in for the kubelet of one node: it makes the node's pods Running and Ready, and removes those that are
// terminating. It is safe for concurrent use.
type Kubelet struct {
	client client.WithWatch
	node   string
	ending Ending
	clock  timing.Clock

	mu      sync.Mutex
	cancel  context.CancelFunc // nil while it is paused or stopped
	running sync.WaitGroup
	stopped bool
}

// StartKubelet starts a stand-in for the named node, which need not exist. Call Stop afterwards.
func StartKubelet(c client.WithWatch, node string) *Kubelet {
	return StartKubeletWithContainers(c, node, timing.WallClock{}, nil)
}

// StartKubeletWithContainers is StartKubelet, but also reports container statuses and addresses, and terminates pods as ending says.
// With a nil ending it does neither.
func StartKubeletWithContainers(c client.WithWatch, node string, clock timing.Clock, ending Ending) *Kubelet {
	k := &Kubelet{client: c, node: node, clock: clock, ending: ending}
	k.Resume()
	return k
}

// Pause leaves pods as they are until Resume: new ones stay Pending and evicted ones stay terminating.
func (k *Kubelet) Pause() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.halt()
}

// Resume catches up with what happened during a pause, and goes on.
func (k *Kubelet) Resume() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.cancel != nil || k.stopped {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	k.cancel = cancel
	k.running.Go(func() { wait.UntilWithContext(ctx, k.serve, rewatch) })
}

// Stop ends the stand-in for good.
func (k *Kubelet) Stop() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stopped = true
	k.halt()
}

func (k *Kubelet) halt() {
	if k.cancel != nil {
		k.cancel()
		k.cancel = nil
		k.running.Wait()
	}
}

// serve returns when a call fails. The next watch starts with every pod again, which is the retry.
func (k *Kubelet) serve(ctx context.Context) {
	_, _ = follow(ctx, k.client, &corev1.PodList{}, func(change watch.EventType, pod *corev1.Pod) bool {
		if change == watch.Deleted || pod.Spec.NodeName == "" {
			return false
		}
		err := k.sync(ctx, pod)
		// After a conflict the newer version is already on its way.
		return client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err)
	}, client.MatchingFields{"spec.nodeName": k.node})
}

func (k *Kubelet) sync(ctx context.Context, pod *corev1.Pod) error {
	over := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	switch {
	case pod.DeletionTimestamp != nil && k.ending != nil && !over && pod.Status.StartTime != nil: // a Job waits for the pod's final phase
		setTerminatedStatus(pod, metav1.NewTime(k.clock.Now()), 128+int(syscall.SIGTERM))
		return k.client.Status().Update(ctx, pod)
	case pod.DeletionTimestamp != nil:
		return k.client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	case podReady(pod) || over || k.ending != nil && pod.Status.StartTime != nil:
		return nil
	}
	now := metav1.NewTime(k.clock.Now())
	pod.Status.Phase, pod.Status.StartTime, pod.Status.Conditions = corev1.PodRunning, &now, nil
	for _, condition := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	if k.ending == nil {
		return k.client.Status().Update(ctx, pod)
	}
	setStartedStatus(pod)
	err := k.client.Status().Update(ctx, pod)
	if ends, after, exitCode := k.ending(pod); ends && err == nil {
		k.running.Go(func() { k.end(ctx, pod, after, exitCode) })
	}
	return err
}
