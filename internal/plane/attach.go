package plane

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/uuid"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/timing"
)

// Cluster is a running cluster to attach to.
type Cluster struct {
	Kind       Kind
	Kubeconfig string
	AuditLog   string // optional
}

// RESTConfig reads the cluster's kubeconfig, and never falls back to any other.
func (c Cluster) RESTConfig() (*rest.Config, error) {
	file, err := clientcmd.LoadFromFile(c.Kubeconfig)
	if err == nil {
		err = clientcmd.ResolveLocalPaths(file)
	}
	var config *rest.Config
	if err == nil {
		config, err = clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	}
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("it names no cluster, or has no current-context")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig %s: %w", c.Kubeconfig, err)
	}
	return config, nil
}

// Attach connects to a cluster, and proves that the audit log, if one is given, is that cluster's.
func Attach(ctx context.Context, c Cluster, factor timing.Factor) (*Plane, error) {
	config, err := c.RESTConfig()
	if err != nil {
		return nil, err
	}
	p := newPlane(c.Kind, factor)
	p.AuditPath = c.AuditLog
	if err := p.connect(config); err != nil {
		return nil, fmt.Errorf("using the kubeconfig %s: %w", c.Kubeconfig, err)
	}
	ctx, cancel := context.WithTimeout(ctx, factor.Probe())
	defer cancel()
	if err := p.learnVersion(ctx); err != nil {
		return nil, err
	}
	err = p.defaultAccount(ctx)
	p.controllers = err == nil
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	if c.AuditLog == "" {
		return p, nil
	}
	log, err := audit.Tail(c.AuditLog)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	if err := p.Mark(ctx, log); err != nil {
		return nil, fmt.Errorf("%s is not this cluster's audit log, or its policy does not log at level Metadata: %w", c.AuditLog, err)
	}
	return p, nil
}

// Mark makes a request and waits for it in the log. Every request that the apiserver received earlier is then there too.
func (p *Plane) Mark(ctx context.Context, log *audit.Log) error {
	ctx, cancel := context.WithTimeout(ctx, p.timing.Probe())
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.Clientset.CoreV1().RESTClient().Get().
		Resource("namespaces").Name("default").URL().String(), nil)
	if err != nil {
		return err
	}
	id := uuid.NewString()
	request.Header.Set("Audit-ID", id)
	response, err := p.HTTP.Do(request)
	if err != nil {
		return fmt.Errorf("making a marker request: %w", err)
	}
	_ = response.Body.Close()
	_, err = log.Find(ctx, id)
	return err
}
