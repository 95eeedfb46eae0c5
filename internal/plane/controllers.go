package plane

import (
	"context"
	"fmt"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/timing"
)

func (p *Plane) startControllerManager(ctx context.Context, o Options, dir, certs string) error {
	kubeconfig := filepath.Join(dir, "controller-manager.kubeconfig")
	if err := WriteKubeconfig(p.Config, kubeconfig); err != nil {
		return err
	}
	process, err := supervise.Start(dir, o.tuneRuntime(dir, supervise.Command{Dir: dir, Args: []string{
		o.ControllerManager, "--kubeconfig=" + kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=500", "--kube-api-burst=1000",
		"--service-account-private-key-file=" + filepath.Join(certs, "sa-signer.key"),
		"--flex-volume-plugin-dir=" + filepath.Join(dir, "volume-plugins"),
		// No kubelet sends heartbeats here, so this controller would taint every Node and evict its pods.
		"--controllers=*,-node-lifecycle-controller",
	}}))
	if err != nil {
		return err
	}
	p.own(binaries.ControllerManager, process)
	p.controllers, p.controllerManager = true, process
	if err := timing.Until(ctx, func() error { return p.defaultAccount(ctx) }); err != nil {
		return err
	}
	return p.awaitCollector(ctx)
}

// awaitCollector returns once the garbage collector, which starts later than the others, has taken an orphan.
func (p *Plane) awaitCollector(ctx context.Context) error {
	orphan := &unstructured.Unstructured{}
	orphan.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	orphan.SetNamespace(metav1.NamespaceDefault)
	orphan.SetName("telltale-orphan")
	orphan.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "nobody", UID: "nobody"}})
	if err := p.Client.Create(ctx, orphan); err != nil {
		return fmt.Errorf("probing the garbage collector: %w", err)
	}
	return timing.Until(ctx, func() error { return p.gone(ctx, orphan) })
}

// defaultAccount is the sign that the controller manager is at work: it makes that account in every namespace.
func (p *Plane) defaultAccount(ctx context.Context) error {
	_, err := p.Clientset.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("looking for the default ServiceAccount: %w", err)
	}
	return err
}
