package nodes

import (
	"context"
	"slices"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/timing"
)

// Ending says whether a pod's containers end, how long after their start, and how.
type Ending func(*corev1.Pod) (ends bool, after time.Duration, exitCode int)

// KubeletOptions say what becomes of a kubelet's pods.
type KubeletOptions struct {
	Clock     timing.Clock
	Addresses Range
	// Ending may be nil. Pods then run until they are deleted, and go without a final status.
	Ending Ending
}

// Kubelet stands in for the kubelet of one node: it makes the node's pods Running and, once their readiness gates allow it, Ready. It
// removes those that are terminating. It is safe for concurrent use.
type Kubelet struct {
	client  client.WithWatch
	node    string
	options KubeletOptions

	mu      sync.Mutex
	cancel  context.CancelFunc // nil while it is paused or stopped
	running sync.WaitGroup
	stopped bool
}

// StartKubelet starts a stand-in for the named node, which need not exist. Its pods get no addresses. Call Stop afterwards.
func StartKubelet(c client.WithWatch, node string) *Kubelet {
	return StartKubeletWith(c, node, KubeletOptions{Clock: timing.WallClock{}})
}

// StartKubeletWith is StartKubelet with options.
func StartKubeletWith(c client.WithWatch, node string, options KubeletOptions) *Kubelet {
	k := &Kubelet{client: c, node: node, options: options}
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
	now, ending, started := metav1.NewTime(k.options.Clock.Now()), k.options.Ending, pod.Status.StartTime != nil
	switch {
	case pod.DeletionTimestamp != nil && ending != nil && !podOver(pod) && started: // a Job waits for the pod's final phase
		setExited(pod, now, 128+int(syscall.SIGTERM))
		return k.client.Status().Update(ctx, pod)
	case pod.DeletionTimestamp != nil:
		return k.client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	case podOver(pod), !started && podReady(pod), started && ending != nil && len(pod.Spec.ReadinessGates) == 0:
		return nil // so a status that a file or a step has given it stays
	case started:
		before := slices.Clone(pod.Status.Conditions)
		setReadiness(pod, now)
		if slices.Equal(before, pod.Status.Conditions) {
			return nil
		}
		return k.client.Status().Update(ctx, pod)
	}
	setStarted(pod, now, k.options.Addresses)
	if err := k.client.Status().Update(ctx, pod); err != nil || ending == nil {
		return err
	}
	if ends, after, exitCode := ending(pod); ends {
		k.running.Go(func() { k.end(ctx, pod, after, exitCode) })
	}
	return nil
}

// The back-off between restarts doubles. It begins at a hundredth of a real kubelet's, so that a Job reaches the usual backoffLimit in seconds.
const firstBackOff, longestBackOff = 100 * time.Millisecond, 5 * time.Minute

// end ends the containers of a pod that has just started, when their time has come. If they are restarted OnFailure, they keep failing.
func (k *Kubelet) end(ctx context.Context, started *corev1.Pod, after time.Duration, exitCode int) {
	again := true
	for backOff := time.Duration(0); again && k.options.Clock.Sleep(ctx, backOff+after) == nil; backOff = min(max(2*backOff, firstBackOff), longestBackOff) {
		_ = timing.Until(ctx, func() error { // a webhook may be down
			var pod corev1.Pod
			err := k.client.Get(ctx, client.ObjectKeyFromObject(started), &pod)
			if err != nil || pod.UID != started.UID || podOver(&pod) || pod.DeletionTimestamp != nil || pod.Status.StartTime == nil {
				again = false
				return client.IgnoreNotFound(err)
			}
			setExited(&pod, metav1.NewTime(k.options.Clock.Now()), exitCode)
			again = !podOver(&pod) && pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
			return k.client.Status().Update(ctx, &pod)
		})
	}
}
