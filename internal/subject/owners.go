package subject

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/plane"
)

// createOwnPod creates the Pod of a container and its owners, which some operators look up. Few operators need them, so an error is
// ignored here and left for such an operator to report.
//
// The Pod comes first, so that a controller manager finds its owner complete and makes no other.
func createOwnPod(ctx context.Context, p *plane.Plane, c install.Container) {
	template := c.Pod.DeepCopy()
	template.Spec.PriorityClassName, template.Spec.RuntimeClassName = "", nil
	pod := &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: *template.Spec.DeepCopy()}
	// A pod that is bound during a trial is removed after it, and this one is for all trials.
	pod.Spec.NodeName, pod.Spec.SchedulingGates = "", []corev1.PodSchedulingGate{{Name: "telltale.dev/runs-as-a-process"}}
	template.Name, template.Namespace = "", ""
	meta, selector := metav1.ObjectMeta{Namespace: pod.Namespace, Name: c.Deployment, Labels: c.Labels}, &metav1.LabelSelector{MatchLabels: template.Labels}

	if c.TemplateHash == "" {
		pod.Labels = labels.Merge(pod.Labels, labels.Set{appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: "0"})
		set := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Selector: selector, Template: *template, UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
		}}
		if p.Client.Create(ctx, pod) == nil && p.Client.Create(ctx, set) == nil {
			setOwner(ctx, p, pod, controllerRef(set, "StatefulSet"))
		}
		return
	}

	pod.Labels = labels.Merge(pod.Labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: c.TemplateHash})
	// If the controller manager sees the ReplicaSet before the Pod, it makes a second pod. This has it remove that one again.
	pod.Annotations = labels.Merge(pod.Annotations, labels.Set{corev1.PodDeletionCost: "1000"})
	deployment := &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Paused: true, Selector: selector, Template: *template.DeepCopy()}}
	if errors.Join(p.Client.Create(ctx, pod), p.Client.Create(ctx, deployment)) != nil {
		return
	}
	template.Labels = pod.Labels
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: c.Deployment + "-" + c.TemplateHash, Labels: pod.Labels, OwnerReferences: controllerRef(deployment, "Deployment")},
		Spec:       appsv1.ReplicaSetSpec{Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}, Template: *template},
	}
	if p.Client.Create(ctx, set) == nil {
		setOwner(ctx, p, pod, controllerRef(set, "ReplicaSet"))
	}
}

func controllerRef(owner client.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
}

func setOwner(ctx context.Context, p *plane.Plane, pod *corev1.Pod, owners []metav1.OwnerReference) {
	patch := client.MergeFrom(pod.DeepCopy())
	pod.OwnerReferences = owners
	_ = p.Client.Patch(ctx, pod, patch)
}
