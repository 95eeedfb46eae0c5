package nodes

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/timing"
)

const (
	// DefaultName is the name of a sweep's node if its workload defines none.
	DefaultName = "telltale-node"
	// Address and podAddress are reserved for documentation (RFC 5737), so no real host has them.
	Address, podAddress = "192.0.2.1", "192.0.2.2"
)

// Ending says whether a pod's containers end, how long after their start, and how.
type Ending func(*corev1.Pod) (ends bool, after time.Duration, exitCode int)

// setStartedStatus adds what a kubelet reports of containers that have started.
func setStartedStatus(pod *corev1.Pod) {
	now := *pod.Status.StartTime
	statuses := func(containers []corev1.Container, state corev1.ContainerState) (all []corev1.ContainerStatus) {
		for _, c := range containers {
			all = append(all, corev1.ContainerStatus{Name: c.Name, Image: c.Image, Ready: true, Started: new(state.Running != nil), State: state})
		}
		return all
	}
	pod.Status.HostIP, pod.Status.PodIP = Address, podAddress
	pod.Status.ContainerStatuses = statuses(pod.Spec.Containers, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}})
	pod.Status.InitContainerStatuses = statuses(pod.Spec.InitContainers, terminated(now, now, 0))
}

func terminated(started, finished metav1.Time, exitCode int) corev1.ContainerState {
	state := &corev1.ContainerStateTerminated{ExitCode: int32(exitCode), Reason: "Completed", StartedAt: started, FinishedAt: finished}
	if exitCode != 0 {
		state.Reason = "Error"
	}
	return corev1.ContainerState{Terminated: state}
}

// setTerminatedStatus ends a pod's containers. Those that a kubelet would start again are left in their back-off.
func setTerminatedStatus(pod *corev1.Pod, now metav1.Time, exitCode int) {
	again := pod.Spec.RestartPolicy == corev1.RestartPolicyAlways || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure && exitCode != 0
	if pod.DeletionTimestamp != nil || !again {
		again, pod.Status.Phase = false, corev1.PodSucceeded
		if exitCode != 0 {
			pod.Status.Phase = corev1.PodFailed
		}
	}
	for i := range pod.Status.ContainerStatuses {
		c := &pod.Status.ContainerStatuses[i]
		c.Ready, c.Started, c.State = false, new(false), terminated(*pod.Status.StartTime, now, exitCode)
		if again {
			c.RestartCount, c.LastTerminationState = c.RestartCount+1, c.State
			c.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
		}
	}
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == corev1.PodReady || c.Type == corev1.ContainersReady {
			c.Status, c.LastTransitionTime = corev1.ConditionFalse, now
		}
	}
}

// end ends a pod that has just started, when its time has come. It tries until that has worked, since a webhook may be down.
func (k *Kubelet) end(ctx context.Context, started *corev1.Pod, after time.Duration, exitCode int) {
	if err := k.clock.Sleep(ctx, after); err != nil {
		return
	}
	_ = timing.Until(ctx, func() error {
		var pod corev1.Pod
		if err := k.client.Get(ctx, client.ObjectKeyFromObject(started), &pod); err != nil || pod.UID != started.UID || !podReady(&pod) {
			return client.IgnoreNotFound(err)
		}
		setTerminatedStatus(&pod, metav1.NewTime(k.clock.Now()), exitCode)
		return k.client.Status().Update(ctx, &pod)
	})
}
