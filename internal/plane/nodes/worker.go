package nodes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Borrow takes a worker with a real kubelet, once it is Ready and no pod is on its way off it. The cluster must run the
// scheduler and the controller manager. Call Release afterwards.
func Borrow(ctx context.Context, c client.WithWatch, name string) (*Node, error) {
	n := &Node{client: c, accounts: map[string]bool{}}
	var err error
	n.Object, err = await(ctx, c, &corev1.NodeList{}, func(node *corev1.Node) bool {
		return nodeReady(node) && pauseImage(node) != "" && !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, isCordonTaint)
	}, named(name))
	if err != nil {
		return nil, fmt.Errorf("waiting for worker %s to be Ready, uncordoned and in possession of a pause image: %w", name, err)
	}
	n.image = pauseImage(n.Object)
	// The watch may be behind, and this is the version that Release goes back to.
	n.Object = &corev1.Node{}
	if err := c.Get(ctx, client.ObjectKey{Name: name}, n.Object); err != nil {
		return nil, fmt.Errorf("reading worker %s: %w", name, err)
	}

	pods, err := n.Pods(ctx)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			if err := awaitGone(ctx, c, &pod); err != nil {
				return nil, fmt.Errorf("waiting for pod %s to leave worker %s: %w", pod.Name, name, err)
			}
		}
	}
	return n, nil
}

// restoreWorker undoes whatever was done to the worker's spec, labels and annotations.
func (n *Node) restoreWorker(ctx context.Context) error {
	pods, err := n.Pods(ctx)
	for _, pod := range pods {
		// A DaemonSet's controller may have made pods that we never saw.
		if _, ours := pod.Labels[fixtureLabel]; ours && err == nil {
			err = client.IgnoreNotFound(n.client.Delete(ctx, &pod, client.GracePeriodSeconds(0)))
		}
	}
	err = errors.Join(err, n.Edit(ctx, func(node *corev1.Node) {
		taints := slices.DeleteFunc(slices.Clone(n.Object.Spec.Taints), IsConditionTaint)
		for _, taint := range node.Spec.Taints {
			if IsConditionTaint(taint) {
				taints = append(taints, taint)
			}
		}
		node.Labels, node.Annotations = maps.Clone(n.Object.Labels), maps.Clone(n.Object.Annotations)
		node.Spec.Unschedulable, node.Spec.Taints = false, taints
	}))
	if err != nil {
		return fmt.Errorf("restoring worker %s: %w", n.Name(), err)
	}
	return nil
}

// Edit changes the stored node, as an administrator would.
func (n *Node) Edit(ctx context.Context, change func(*corev1.Node)) error {
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	return retry.RetryOnConflict(backoff, func() error {
		var node corev1.Node
		if err := n.client.Get(ctx, client.ObjectKey{Name: n.Name()}, &node); err != nil {
			return err
		}
		change(&node)
		return n.client.Update(ctx, &node)
	})
}

// IsConditionTaint reports whether a taint is one that Kubernetes adds and removes to reflect a node's health.
func IsConditionTaint(taint corev1.Taint) bool {
	return strings.HasPrefix(taint.Key, "node.kubernetes.io/") && !isCordonTaint(taint)
}

func isCordonTaint(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnschedulable }

func nodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// pauseImage is the one image that every node can run without a registry.
func pauseImage(node *corev1.Node) string {
	for _, image := range node.Status.Images {
		for _, name := range image.Names {
			if strings.HasPrefix(path.Base(name), "pause:") {
				return name
			}
		}
	}
	return ""
}
