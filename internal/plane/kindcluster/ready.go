package kindcluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/timing"
)

const pollEvery = 250 * time.Millisecond

// awaitReady waits until the cluster can be used. kind's own wait ignores workers, and reports success when it times out.
func (c *Cluster) awaitReady(ctx context.Context) error {
	c.say("kind: waiting for the nodes")
	limit := 3 * c.options.Timing.Setup()
	if err := await(ctx, limit, c.nodesReady); err != nil {
		return err
	}
	// Until this exists, no pod is admitted.
	err := await(ctx, limit, func(ctx context.Context) error {
		_, err := c.client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
	if err != nil {
		return err
	}
	version, err := c.client.Discovery().ServerVersion()
	if err != nil {
		return fmt.Errorf("asking for the cluster's version: %w", err)
	}
	c.Version = version.GitVersion
	return c.proveAudit(ctx, c.options.Timing.Probe())
}

func (c *Cluster) nodesReady(ctx context.Context) error {
	nodes, err := c.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	// kubeadm's join returns only once its node is registered, so this list is complete.
	for _, node := range nodes.Items {
		ready := slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
		})
		// The taint is removed some time after the node is Ready. That change could be mistaken for the subject's.
		tainted := slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeNotReady })
		if !ready || tainted {
			return fmt.Errorf("node %s is not ready", node.Name)
		}
	}
	return nil
}

// proveAudit finds a request of ours in the audit log. kind ignores a kubeadm patch that does not fit, and says nothing.
func (c *Cluster) proveAudit(ctx context.Context, limit time.Duration) error {
	marker := "telltale-marker-" + rand.Text()
	_, err := c.client.CoreV1().ConfigMaps(metav1.NamespaceDefault).Get(ctx, marker, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return fmt.Errorf("a request for an object that does not exist was answered with: %w", err)
	}
	return await(ctx, limit, func(context.Context) error {
		log, err := os.ReadFile(c.AuditLog())
		if err == nil && !bytes.Contains(log, []byte(marker)) {
			return errors.New("a request does not show in the audit log: the apiserver writes none, or the engine runs on another machine")
		}
		return err
	})
}

// fatal is an error that retrying will not fix.
type fatal struct{ error }

// await calls check until it succeeds, and otherwise returns its last error.
func await(ctx context.Context, limit time.Duration, check func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var last error
	_, expired := timing.Wait(bounded, pollEvery, timing.Forever, func() bool {
		err := check(bounded)
		over := err == nil || errors.As(err, &fatal{})
		if over || last == nil || bounded.Err() == nil {
			last = err
		}
		return over
	})
	if expired == nil {
		return last
	}
	return cmp.Or(context.Cause(ctx), fmt.Errorf("after %s: %w", limit, last))
}
