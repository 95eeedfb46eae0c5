package nodes

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Unguarded keeps a pod out of the budget that guarded an earlier pod of the same name.
func Unguarded(pod *corev1.Pod) { pod.Labels[fixtureLabel] = "" }

// Budget is a disruption budget for one pod.
type Budget struct {
	// Object is the PodDisruptionBudget.
	Object *policyv1.PodDisruptionBudget
	node   *Node
}

// Guard creates a budget that forbids the eviction of a Ready pod, and proves with a dry run that the apiserver refuses it.
func (n *Node) Guard(ctx context.Context, name string, pod *corev1.Pod) (*Budget, error) {
	b := &Budget{node: n, Object: &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: name},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1)),
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{fixtureLabel: pod.Labels[fixtureLabel]}},
		},
	}}
	if err := n.create(ctx, b.Object); err != nil {
		return nil, fmt.Errorf("creating disruption budget %s: %w", name, err)
	}
	if err := b.settle(ctx); err != nil {
		return nil, err
	}
	dryRun := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}}
	switch err := n.client.SubResource("eviction").Create(ctx, pod, dryRun); {
	case err == nil:
		return nil, fmt.Errorf("disruption budget %s does not keep pod %s from being evicted", name, pod.Name)
	case !apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause):
		return nil, fmt.Errorf("trying disruption budget %s: %w", name, err)
	}
	return b, nil
}

// Allow changes the budget so that its pod may be evicted.
func (b *Budget) Allow(ctx context.Context) error {
	if err := b.node.client.Patch(ctx, b.Object, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"minAvailable":0}}`))); err != nil {
		return fmt.Errorf("relaxing disruption budget %s: %w", b.Object.Name, err)
	}
	return b.settle(ctx)
}

// settle returns once the budget's status fits its spec. An eviction looks only at the status.
func (b *Budget) settle(ctx context.Context) error {
	c, generation, wanted := b.node.client, b.Object.Generation, b.Object.Spec.MinAvailable.IntVal
	var err error
	if b.node.Borrowed() {
		_, err = await(ctx, c, &policyv1.PodDisruptionBudgetList{}, func(now *policyv1.PodDisruptionBudget) bool {
			return now.Status.ObservedGeneration >= generation
		}, client.InNamespace(b.Object.Namespace), named(b.Object.Name))
	} else {
		// A disruption controller, if there is one, comes to the same figures.
		status := fmt.Appendf(nil, `{"status":{"observedGeneration":%d,"expectedPods":1,"currentHealthy":1,"desiredHealthy":%d,"disruptionsAllowed":%d}}`,
			generation, wanted, 1-wanted)
		err = c.Status().Patch(ctx, b.Object, client.RawPatch(types.MergePatchType, status))
	}
	if err != nil {
		return fmt.Errorf("bringing the status of disruption budget %s up to date: %w", b.Object.Name, err)
	}
	return nil
}
