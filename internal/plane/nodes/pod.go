package nodes

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// fixtureLabel is on every pod of ours. Its value is what a budget or a DaemonSet selects the pod by.
const fixtureLabel = "telltale.dev/fixture"

// PodOption changes a pod before it is created.
type PodOption func(*corev1.Pod)

// WithEmptyDir gives a pod local data, which makes a cautious drain refuse it.
func WithEmptyDir(pod *corev1.Pod) {
	pod.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
}

// AsMirror makes a pod the mirror of a static pod. It is for stand-ins: a real kubelet deletes a mirror that is not its own.
func AsMirror(pod *corev1.Pod) {
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.MirrorPodAnnotationKey, "stand-in")
}

// AddPod creates a pod that is bound to the node and has no controller. It does not wait for it to start.
func (n *Node) AddPod(ctx context.Context, key client.ObjectKey, options ...PodOption) (*corev1.Pod, error) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{fixtureLabel: key.Name}},
		Spec:       n.podSpec(),
	}
	pod.Spec.NodeName = n.Name()
	for _, option := range options {
		option(pod)
	}
	if err := n.ensureAccount(ctx, key.Namespace); err != nil {
		return nil, err
	}
	if err := n.create(ctx, pod); err != nil {
		return nil, fmt.Errorf("creating pod %s: %w", key, err)
	}
	return pod, nil
}

// RunPod is AddPod, but returns once the pod is Running and Ready.
func (n *Node) RunPod(ctx context.Context, key client.ObjectKey, options ...PodOption) (*corev1.Pod, error) {
	created, err := n.AddPod(ctx, key, options...)
	if err != nil {
		return nil, err
	}
	pod, err := await(ctx, n.client, &corev1.PodList{}, func(pod *corev1.Pod) bool { return pod.UID == created.UID && podReady(pod) },
		client.InNamespace(key.Namespace), named(key.Name))
	if err != nil {
		return nil, fmt.Errorf("waiting for pod %s to be Ready on node %s: %w", key, n.Name(), err)
	}
	return pod, nil
}

// Pods lists every pod on the node, ours or not.
func (n *Node) Pods(ctx context.Context) ([]corev1.Pod, error) {
	var list corev1.PodList
	if err := n.client.List(ctx, &list, client.MatchingFields{"spec.nodeName": n.Name()}); err != nil {
		return nil, fmt.Errorf("listing the pods of node %s: %w", n.Name(), err)
	}
	return list.Items, nil
}

func (n *Node) podSpec() corev1.PodSpec {
	spec := corev1.PodSpec{
		Containers:                   []corev1.Container{{Name: "pause", Image: n.image, ImagePullPolicy: corev1.PullNever}},
		AutomountServiceAccountToken: new(false),
		Tolerations:                  []corev1.Toleration{{Key: standInTaint, Operator: corev1.TolerationOpExists}},
	}
	if !n.Borrowed() {
		// Somebody else's cluster may enforce the restricted Pod Security Standard.
		spec.Containers[0].SecurityContext = &corev1.SecurityContext{
			RunAsNonRoot:             new(true),
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		}
	}
	return spec
}

// ensureAccount makes the account without which admission may refuse a pod. A controller would, if there is one, but later.
func (n *Node) ensureAccount(ctx context.Context, namespace string) error {
	if n.accounts[namespace] {
		return nil
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "default"}}
	if err := n.client.Create(ctx, account); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating the default service account of %s: %w", namespace, err)
	}
	n.accounts[namespace] = true
	return nil
}
