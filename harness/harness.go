// Package harness starts a real Kubernetes control plane for your own tests: etcd and kube-apiserver through envtest,
// with RBAC, an audit log to assert on, an Event recorder, and watch caches that can be held.
//
// Nothing outlives the test process, even if that is killed. To see to this, the test binary runs itself as a small
// supervisor of each program; importing this package arranges that.
package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/timing"
)

// Options describes a plane. The zero value works.
type Options struct {
	// Assets is a folder with etcd and kube-apiserver. The default is $KUBEBUILDER_ASSETS; without either, they come
	// from telltale's cache, a download or a build, in that order.
	Assets string
	// Kubernetes is the version to download or build, such as "1.36". The default is the newest that is supported.
	Kubernetes string
	// Offline skips the download, as TELLTALE_OFFLINE=1 does.
	Offline bool
	// APIServer is the path of your own kube-apiserver, to run in place of the stock one.
	APIServer string
	// APIServerFlags are added to the apiserver's, each as --name=value.
	APIServerFlags []string
	// CRDs are files or folders of CustomResourceDefinitions to install.
	CRDs []string
	// Webhooks, if set, is envtest's WebhookInstallOptions, and is not changed. Serve them as [Env.Webhooks] says.
	Webhooks *envtest.WebhookInstallOptions
	// Scheme is read with Webhooks: a CRD gets a conversion webhook if its types here have a hub. The default is client-go's.
	Scheme *runtime.Scheme
	// ControllerManager runs the real kube-controller-manager too, so that namespaces finish deleting, owned objects
	// are collected and disruption budgets have a status. Its node lifecycle controller is off, since no kubelet runs.
	ControllerManager bool
	// TimeoutFactor multiplies the time that the plane may take to start. Zero means one.
	TimeoutFactor float64
	// Progress is told where the binaries come from, and how a download or build goes. By default only downloads and
	// builds are reported, on standard error.
	Progress io.Writer
}

// Env is a running plane.
type Env struct {
	plane   *plane.Plane
	timing  timing.Factor
	audit   *audit.Log
	events  *events.Recorder
	stopped sync.Once
	stopErr error
}

// Start starts a plane and returns when it is ready. ctx bounds only the start; the caller must call Stop.
func Start(ctx context.Context, o Options) (*Env, error) {
	source := binaries.Source{Assets: o.Assets, Version: o.Kubernetes, Offline: o.Offline}
	source.ShowOn(o.Progress, os.Stderr)
	options, err := o.resolve(ctx, source)
	if err != nil {
		return nil, err
	}
	env := &Env{timing: options.Timing}
	env.plane, err = plane.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	if o.APIServer == "" && !source.Accepts(env.plane.Version) {
		err = fmt.Errorf("the apiserver in %s is %s, but Kubernetes %s was asked for", source.AssetsDir(), env.plane.Version, o.Kubernetes)
	}
	if err == nil {
		env.audit, err = audit.Open(env.plane.AuditPath)
	}
	if err == nil {
		env.events, err = events.Record(ctx, env.plane.Config)
	}
	if err != nil {
		return nil, errors.Join(err, env.Stop())
	}
	return env, nil
}

func (o Options) resolve(ctx context.Context, source binaries.Source) (options plane.Options, err error) {
	options = plane.Options{Stock: o.APIServer == "", Flags: o.APIServerFlags, Webhooks: o.Webhooks, Scheme: o.Scheme, Timing: timing.Factor(o.TimeoutFactor)}
	if err := source.Check(); err != nil {
		return options, err
	}
	for _, path := range o.CRDs {
		crds, err := manifest.CRDs(path)
		if err != nil {
			return options, fmt.Errorf("reading CRDs: %w", err)
		}
		options.CRDs = append(options.CRDs, crds...)
	}
	apiserver, err := binaries.UserProgram(o.APIServer)
	if err == nil {
		options.Etcd, err = source.Stock(ctx, binaries.Etcd)
	}
	if err == nil && apiserver == "" {
		apiserver, err = source.Stock(ctx, binaries.APIServer)
	}
	if err == nil && o.ControllerManager {
		options.ControllerManager, err = source.Stock(ctx, binaries.ControllerManager)
	}
	options.APIServer.Args = []string{apiserver}
	return options, err
}

// TB is the part of testing.TB that New needs. Ginkgo's GinkgoT() has it too.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// New is Start for a test: it fails the test if the plane does not start, and stops the plane when the test ends.
func New(t TB, o Options) *Env {
	t.Helper()
	env, err := Start(context.Background(), o)
	if err != nil {
		t.Fatalf("telltale: %v", err)
		return nil
	}
	t.Cleanup(func() {
		if err := env.Stop(); err != nil {
			t.Errorf("telltale: %v", err)
		}
	})
	return env
}

// RESTConfig returns a new config for an administrator, whose name in the audit log is "telltale".
func (e *Env) RESTConfig() *rest.Config {
	config := rest.CopyConfig(e.plane.Config)
	config.UserAgent, config.WarningHandlerWithContext = "", nil
	return config
}

// Webhooks returns Options.Webhooks with LocalServingHost, LocalServingPort, LocalServingCertDir and LocalServingCAData filled in.
func (e *Env) Webhooks() envtest.WebhookInstallOptions { return e.plane.Webhooks }

// AddUser is envtest's: it makes a user with a client certificate, who has a config and a kubeconfig. base may be nil.
func (e *Env) AddUser(user envtest.User, base *rest.Config) (*envtest.AuthenticatedUser, error) {
	return e.plane.Users.AddUser(user, base)
}

// Output returns the end of what the apiserver and etcd have printed.
func (e *Env) Output() (apiserver, etcd string) {
	return e.plane.APIServer.Output.String(), e.plane.Etcd.Output.String()
}

// Audit is the plane's audit log, at level Metadata, without the apiserver's requests to itself.
func (e *Env) Audit() *audit.Log { return e.audit }

// Events has recorded every Event since the plane was ready.
func (e *Env) Events() *events.Recorder { return e.events }

// HoldCache makes the apiserver initialize a resource's watch cache again, and keeps that from finishing until release
// is called. It returns, after about a second, when watches of the resource are being refused.
func (e *Env) HoldCache(ctx context.Context, resource schema.GroupResource) (release func(), err error) {
	hold, err := e.plane.Proxy.Hold(resource)
	if err != nil {
		return nil, err
	}
	ctx, unbind := e.plane.Bind(ctx)
	defer unbind()
	ctx, cancel := context.WithTimeout(ctx, e.timing.Probe())
	defer cancel()
	if err := hold.Await(ctx); err != nil {
		hold.Release()
		return nil, fmt.Errorf("holding the cache of %s: %w", resource, err)
	}
	return hold.Release, nil
}

// Stop kills the plane and removes its files, whatever watches are open or caches held. It also says if one of the
// plane's programs had ended by itself. It is safe to call twice.
func (e *Env) Stop() error {
	e.stopped.Do(func() {
		if e.events != nil {
			e.events.Stop()
		}
		if e.audit != nil {
			_ = e.audit.Close()
		}
		e.stopErr = errors.Join(e.plane.Stop(), e.plane.Err())
	})
	return e.stopErr
}
