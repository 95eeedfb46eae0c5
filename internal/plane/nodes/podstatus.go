package nodes

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// This file has what a kubelet writes into a pod's status.

// setStarted starts a pod's containers and sidecars. Its other init containers have succeeded.
func setStarted(pod *corev1.Pod, now metav1.Time, addresses Range) {
	running := func(c corev1.Container) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, Ready: true, Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		}
	}
	s := &pod.Status
	s.Phase, s.StartTime, s.ContainerStatuses, s.InitContainerStatuses = corev1.PodRunning, &now, nil, nil
	s.HostIP, s.PodIP = addresses.Address(pod.Spec.NodeName), addresses.Address(path.Join(pod.Namespace, pod.Name))
	for _, c := range pod.Spec.Containers {
		s.ContainerStatuses = append(s.ContainerStatuses, running(c))
	}
	for _, c := range pod.Spec.InitContainers {
		status := running(c)
		if ptr.Deref(c.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways {
			status.Started, status.State = new(false), terminated(now, now, 0)
		}
		s.InitContainerStatuses = append(s.InitContainerStatuses, status)
	}
	setCondition(pod, corev1.PodScheduled, true, "", now)
	setCondition(pod, corev1.PodInitialized, true, "", now)
	setReadiness(pod, now)
}

// SetUnready has the readiness probes of a running pod's containers fail.
func SetUnready(pod *corev1.Pod, now metav1.Time) {
	for i := range pod.Status.ContainerStatuses {
		pod.Status.ContainerStatuses[i].Ready = false
	}
	setReadiness(pod, now)
}

// SetCrashLooping has the containers of a running pod that is restarted Always crash, and wait in their back-off.
func SetCrashLooping(pod *corev1.Pod, now metav1.Time) { setExited(pod, now, 1) }

// SetHealthy ends SetUnready and SetCrashLooping.
func SetHealthy(pod *corev1.Pod, now metav1.Time) {
	for i := range pod.Status.ContainerStatuses {
		c := &pod.Status.ContainerStatuses[i]
		c.Ready, c.Started = true, new(true)
		if c.State.Running == nil {
			c.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
		}
	}
	setReadiness(pod, now)
}

// setReadiness derives the conditions ContainersReady and Ready from the containers' statuses and the pod's readiness gates.
func setReadiness(pod *corev1.Pod, now metav1.Time) {
	ready := !slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !c.Ready })
	reason := "ContainersNotReady"
	setCondition(pod, corev1.ContainersReady, ready, reason, now)
	if ready {
		ready = !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool { return !isTrue(pod, gate.ConditionType) })
		reason = "ReadinessGatesNotReady"
	}
	setCondition(pod, corev1.PodReady, ready, reason, now)
}

// setCondition changes nothing if the condition has that status and reason. Only one that is false gets the reason.
func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, holds bool, reason string, now metav1.Time) *corev1.PodCondition {
	want := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now}
	if !holds {
		want.Status, want.Reason = corev1.ConditionFalse, reason
	}
	i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		i, pod.Status.Conditions = len(pod.Status.Conditions), append(pod.Status.Conditions, want)
	}
	c := &pod.Status.Conditions[i]
	if c.Status != want.Status || c.Reason != want.Reason {
		*c = want
	}
	return c
}

func isTrue(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

func podReady(pod *corev1.Pod) bool { return isTrue(pod, corev1.PodReady) }

func podOver(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func terminated(started, finished metav1.Time, exitCode int) corev1.ContainerState {
	state := &corev1.ContainerStateTerminated{ExitCode: int32(exitCode), Reason: "Completed", StartedAt: started, FinishedAt: finished}
	if exitCode != 0 {
		state.Reason = "Error"
	}
	return corev1.ContainerState{Terminated: state}
}

// setExited ends a pod's containers. Those that a kubelet would start again are left in their back-off. Otherwise the pod is over, and
// its sidecars are stopped.
func setExited(pod *corev1.Pod, now metav1.Time, exitCode int) {
	policy := pod.Spec.RestartPolicy
	again := pod.DeletionTimestamp == nil && (policy == corev1.RestartPolicyAlways || policy == corev1.RestartPolicyOnFailure && exitCode != 0)
	stop := func(c *corev1.ContainerStatus, exitCode int) {
		c.Ready, c.Started, c.State = false, new(false), terminated(*pod.Status.StartTime, now, exitCode)
	}
	for i := range pod.Status.ContainerStatuses {
		c := &pod.Status.ContainerStatuses[i]
		stop(c, exitCode)
		if again {
			c.RestartCount, c.LastTerminationState = c.RestartCount+1, c.State
			c.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
		}
	}
	setReadiness(pod, now)
	if again {
		return
	}
	pod.Status.Phase = corev1.PodSucceeded
	if exitCode != 0 {
		pod.Status.Phase = corev1.PodFailed
	}
	for i, c := range pod.Status.InitContainerStatuses {
		if c.State.Running != nil {
			stop(&pod.Status.InitContainerStatuses[i], 0)
		}
	}
}
