// Package plane is the control plane of a run: one that envtest starts here, or a cluster that is attached to.
package plane

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/telltale/telltale/internal/plane/etcdproxy"
	"github.com/telltale/telltale/internal/plane/network"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/timing"
)

// Kind is a kind of plane, as --plane names it.
type Kind string

// The kinds of plane.
const (
	Envtest  Kind = "envtest"
	KindNode Kind = "kind"
	Existing Kind = "existing"
)

// Capability is something that not every plane can give. Its value completes "this needs ...".
type Capability string

// The capabilities.
const (
	AuditLog    Capability = "the audit log"
	EtcdProxy   Capability = "a proxy between the apiserver and etcd"
	Loopback    Capability = "an apiserver that can reach this machine's loopback address"
	Controllers Capability = "the real kube-controller-manager"
	Kubelets    Capability = "worker nodes with real kubelets that may be drained"
	PodNetwork  Capability = "the stand-in for a cluster's network, as a manifest, inCluster and pods do"
	Disposable  Capability = "a cluster that is thrown away afterwards"
)

// Plane is a control plane that is ready for use.
type Plane struct {
	Kind    Kind
	Version string // as the apiserver reports it
	// Config is an administrator's. The clients use it.
	Config    *rest.Config
	HTTP      *http.Client
	Client    client.WithWatch
	Clientset *kubernetes.Clientset
	Dynamic   *dynamic.DynamicClient
	// AuditPath is empty without the capability AuditLog.
	AuditPath string
	// Users, Proxy, Etcd and APIServer are nil unless the kind is Envtest, and Proxy also with Options.NoProxy.
	Users           *envtest.ControlPlane
	Proxy           *etcdproxy.Proxy
	Etcd, APIServer *supervise.Process
	// Network is nil unless Options.Network asked for it.
	Network *network.Network
	// Webhooks is Options.Webhooks, with the address and the certificate filled in.
	Webhooks envtest.WebhookInstallOptions
	// FirstHold is the hold that Options.HoldFromStart asked for.
	FirstHold *etcdproxy.Hold

	// Clock is the time of the plane and of all that runs on it. It is real time until Skip is called.
	Clock *timing.SkippingClock

	controllerManager *supervise.Process // nil unless envtest has started it
	shifted           shifted
	store             *etcdproxy.Store
	timing            timing.Factor
	controllers       bool
	watched           bool                        // by the watchdog
	stored            map[schema.GroupKind]string // see Stored
	life              context.Context             // ends, with a Death as its cause, when a process does
	end               context.CancelCauseFunc
	watchers          sync.WaitGroup
	undo              []func() error
	stopped           sync.Once
	stopErr           error
}

var errStopped = errors.New("the plane has been stopped")

func newPlane(kind Kind, factor timing.Factor) *Plane {
	p := &Plane{Kind: kind, Clock: &timing.SkippingClock{}, timing: factor, stored: map[schema.GroupKind]string{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// Has reports whether the plane gives c.
func (p *Plane) Has(c Capability) bool {
	switch c {
	case AuditLog:
		return p.AuditPath != ""
	case EtcdProxy:
		return p.Proxy != nil
	case Loopback:
		return p.Kind == Envtest
	case PodNetwork:
		return p.Network != nil
	case Controllers:
		return p.controllers
	case Kubelets:
		return p.Kind == KindNode
	case Disposable:
		return p.Kind != Existing
	}
	return false
}

// Bind returns a context that also ends when one of the plane's processes does, with a *Death as its cause.
func (p *Plane) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if p.life.Err() != nil {
		cancel(context.Cause(p.life))
	}
	stop := context.AfterFunc(p.life, func() { cancel(context.Cause(p.life)) })
	return ctx, func() { stop(); cancel(nil) }
}

// Err is the *Death of the first process that ended by itself, if one has.
func (p *Plane) Err() error {
	var death *Death
	if errors.As(context.Cause(p.life), &death) {
		return death
	}
	return nil
}

// Check proves that the plane still works, with a read that goes through to etcd.
func (p *Plane) Check(ctx context.Context) error {
	ctx, unbind := p.Bind(ctx)
	defer unbind()
	probe, cancel := context.WithTimeout(ctx, p.timing.Probe())
	defer cancel()
	_, err := p.Clientset.CoreV1().Namespaces().Get(probe, metav1.NamespaceDefault, metav1.GetOptions{})
	if err != nil && p.Kind == Envtest {
		// A dying process drops its connections a moment before its supervisor reports how it died.
		select {
		case <-ctx.Done():
		case <-time.After(p.timing.Grace()):
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("the apiserver does not answer: %w", err)
	}
	return nil
}

// Stop ends the plane's processes and removes its files. It is safe to call twice.
func (p *Plane) Stop() error {
	p.stopped.Do(func() {
		p.end(errStopped)
		for i := len(p.undo) - 1; i >= 0; i-- {
			p.stopErr = errors.Join(p.stopErr, p.undo[i]())
		}
		p.watchers.Wait()
	})
	return p.stopErr
}

// connect makes the clients.
func (p *Plane) connect(config *rest.Config) (err error) {
	p.Config = rest.CopyConfig(config)
	p.Config.QPS, p.Config.UserAgent, p.Config.WarningHandlerWithContext = -1, "telltale", rest.NoWarnings{}
	p.HTTP, err = rest.HTTPClientFor(p.Config)
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme)); err != nil {
		return err
	}
	// Without a logger of its own the client takes controller-runtime's, which complains if the program has set none.
	silent := funcr.New(func(string, string) {}, funcr.Options{})
	p.Client, err = client.NewWithWatch(p.Config, client.Options{Scheme: scheme, HTTPClient: p.HTTP, Log: silent})
	if err != nil {
		return err
	}
	p.Clientset, err = kubernetes.NewForConfigAndClient(p.Config, p.HTTP)
	if err != nil {
		return err
	}
	p.Dynamic, err = dynamic.NewForConfigAndClient(p.Config, p.HTTP)
	return err
}

func (p *Plane) learnVersion(ctx context.Context) error {
	info, err := p.Clientset.ServerVersionWithContext(ctx)
	if err != nil {
		return fmt.Errorf("asking the apiserver at %s for its version: %w", p.Config.Host, err)
	}
	p.Version = info.GitVersion
	return nil
}

// Revision is the store's present resource version, which all resources share.
func (p *Plane) Revision(ctx context.Context) (string, error) {
	list, err := p.Clientset.CoreV1().Namespaces().List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return "", fmt.Errorf("reading the present resource version: %w", err)
	}
	return list.ResourceVersion, nil
}

// ResourcesOf returns the resources, each with its group, that have a kind. It is an error if there is none.
func (p *Plane) ResourcesOf(kind string) (resources []string, err error) {
	lists, err := p.Clientset.ServerPreferredResources() // which also returns what it has got if one group fails
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if resource.Kind == kind {
				resources = append(resources, version.WithResource(resource.Name).GroupResource().String())
			}
		}
	}
	if len(resources) == 0 {
		return nil, errors.Join(fmt.Errorf("the cluster has no kind %q", kind), err)
	}
	return resources, nil
}

// EnsureNamespace makes a namespace that lasts as long as the plane, unless it exists or the name is empty.
func (p *Plane) EnsureNamespace(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	return client.IgnoreAlreadyExists(p.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

// WriteKubeconfig writes a config's address and credentials as a kubeconfig that only the user can read.
func WriteKubeconfig(config *rest.Config, path string) error {
	return WriteKubeconfigIn("", config, path)
}

// WriteKubeconfigIn also names the namespace of its context.
func WriteKubeconfigIn(namespace string, config *rest.Config, path string) error {
	const name = "telltale"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server: config.Host, ProxyURL: proxyFor(config), TLSServerName: config.ServerName, InsecureSkipTLSVerify: config.Insecure,
			CertificateAuthority: config.CAFile, CertificateAuthorityData: config.CAData,
		}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {
			Token: config.BearerToken, TokenFile: config.BearerTokenFile, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData,
		}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
}

// proxyFor returns the proxy through which telltale reaches a config's apiserver, or "". A subject does not inherit HTTPS_PROXY.
func proxyFor(config *rest.Config) string {
	choose := config.Proxy
	if choose == nil {
		choose = utilnet.NewProxierWithNoProxyCIDR(http.ProxyFromEnvironment)
	}
	if server, _, err := rest.DefaultServerUrlFor(config); err == nil {
		if proxy, _ := choose(&http.Request{URL: server}); proxy != nil {
			return proxy.String()
		}
	}
	return ""
}

// Processes returns those of the plane's programs that envtest has started here.
func (p *Plane) Processes() []*supervise.Process {
	return slices.DeleteFunc([]*supervise.Process{p.APIServer, p.Etcd, p.controllerManager}, func(process *supervise.Process) bool { return process == nil })
}
