package plane

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/telltale/telltale/fixtures"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/plane/etcdproxy"
	"github.com/telltale/telltale/internal/plane/network"
	"github.com/telltale/telltale/internal/process/environment"
	"github.com/telltale/telltale/internal/process/ports"
	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/timing"
)

// Options describes a plane for envtest to start.
type Options struct {
	Etcd string
	// APIServer gets the plane's flags appended.
	APIServer supervise.Command
	// Stock says that the apiserver is not under test, and so need not write its default roles at every start.
	Stock bool
	// Untrusted gives the apiserver only Timing.Answer to begin answering. It is for an apiserver that is the subject.
	Untrusted bool
	// Flags are more of the apiserver's, each --name=value. They replace the plane's own of the same name.
	Flags []string
	// ControllerManager, if set, is run beside the plane.
	ControllerManager string
	CRDs              []*apiextensionsv1.CustomResourceDefinition
	// Webhooks, if set, are installed as envtest does, and Scheme says which kinds they convert.
	Webhooks *envtest.WebhookInstallOptions
	Scheme   *runtime.Scheme
	// HoldFromStart, if set, is a resource whose watch cache is held before the apiserver starts.
	HoldFromStart schema.GroupResource
	// Network has the apiserver reach Services and kubelets through Plane.Network.
	Network bool
	// NoProxy has the apiserver talk to etcd directly. That takes less processor time and memory, but no cache can be held.
	NoProxy bool
	// Frugal is for one of many planes that mostly wait. Its programs answer a little later, and take less processor time.
	Frugal bool
	// Watchdog ends the plane if etcd or the apiserver stops answering.
	Watchdog bool
	Timing   timing.Factor
}

var errNotReady = errors.New("it was not ready")

// Slow reports whether an error says only that a plane's start ran out of time.
func Slow(err error) bool {
	return errors.Is(err, errNotReady) || errors.Is(err, context.DeadlineExceeded)
}

// Start starts etcd and an apiserver, with RBAC, the audit log and the etcd proxy. ctx bounds only the start.
func Start(ctx context.Context, o Options) (*Plane, error) {
	defer awaitStartSlot(ctx)()
	chosen, release, err := ports.Reserve(3)
	if err != nil {
		return nil, err
	}
	defer release() // by then they are bound
	p := newPlane(Envtest, o.Timing)
	err = p.boot(ctx, o, chosen[0], chosen[1], chosen[2])
	if err == nil {
		return p, nil
	}
	if death, died := errors.AsType[*Death](err); died {
		err = death
	} else if errors.Is(err, errNotReady) {
		err = fmt.Errorf("%w (on an overloaded machine, raise the timeout factor); the apiserver is running%s", err, p.APIServer.Output.DescribeTail())
	}
	return nil, errors.Join(fmt.Errorf("starting the plane: %w", err), p.Stop())
}

func (p *Plane) boot(ctx context.Context, o Options, etcdPort, peerPort, apiPort int) error {
	dir, err := scratch.New()
	if err != nil {
		return err
	}
	p.undo = append(p.undo, dir.Remove)
	file := rolesOf(o)
	roles := file.load()
	p.store, err = etcdproxy.Dial(ports.Address(etcdPort), roles)
	if err != nil {
		return err
	}
	p.undo = append(p.undo, func() error { p.store.Close(); return nil })
	if o.Network {
		p.Network, err = network.Start(dir.Path)
		if err != nil {
			return err
		}
		p.undo = append(p.undo, func() error { p.Network.Close(); return nil })
		o.Flags = append(slices.Clip(o.Flags), "--egress-selector-config-file="+p.Network.Config)
	}
	etcd, err := p.prepareEtcd(dir.Path, o, etcdPort, peerPort)
	if err != nil {
		return err
	}
	apiserver, err := p.prepareAPIServer(dir.Path, o, apiPort)
	if err != nil {
		return err
	}
	apiserver.EtcdURL = etcd.URL
	if !o.NoProxy {
		apiserver.EtcdURL, err = p.startProxy(o.HoldFromStart)
		if err != nil {
			return err
		}
	}

	ctx, unbind := p.Bind(ctx)
	defer unbind()
	ctx, cancel := context.WithTimeoutCause(ctx, o.Timing.Setup(), fmt.Errorf("%w within %s", errNotReady, o.Timing.Setup()))
	defer cancel()
	if err := p.launch(ctx, etcd, apiserver, o.Untrusted); err != nil {
		return err
	}
	p.Users = &envtest.ControlPlane{APIServer: apiserver}
	admin, err := p.Users.AddUser(envtest.User{Name: "telltale", Groups: []string{"system:masters"}}, nil)
	if err != nil {
		return err
	}
	if err := p.connect(admin.Config()); err != nil {
		return err
	}
	if err := p.awaitReady(ctx); err != nil {
		return err
	}
	if o.Watchdog {
		p.startWatchdog()
	}
	mix := binaries.Mix{Etcd: binaries.VersionOf(ctx, o.Etcd), APIServer: p.Version, ControllerManager: binaries.VersionOf(ctx, o.ControllerManager)}
	if err := mix.Check(); err != nil {
		return err
	}
	if file != "" && len(roles) == 0 {
		if err := file.save(ctx, p.store); err != nil {
			return err
		}
	}
	if o.Webhooks != nil {
		err = p.installWebhooks(ctx, o, dir.Path)
	} else {
		err = p.InstallCRDs(ctx, o.CRDs)
	}
	if err == nil && o.ControllerManager != "" {
		return p.startControllerManager(ctx, o, dir.Path, apiserver.CertDir)
	}
	return err
}

func (p *Plane) startProxy(held schema.GroupResource) (_ *url.URL, err error) {
	p.Proxy, err = etcdproxy.Start(p.store)
	if err != nil {
		return nil, err
	}
	p.undo = append(p.undo, func() error { p.Proxy.Close(); return nil })
	if !held.Empty() {
		p.FirstHold, err = p.Proxy.Hold(held)
		if err != nil {
			return nil, err
		}
	}
	return url.Parse(p.Proxy.URL())
}

// own ties a process to the plane. Stop kills the process, and the plane ends if the process does. A disposable plane needs no
// graceful stop.
func (p *Plane) own(name string, process *supervise.Process) {
	context.AfterFunc(p.life, process.Release) // this kills all processes at once, while undo takes them one by one
	p.undo = append(p.undo, func() error { process.Kill(); return nil })
	p.watchers.Go(func() {
		<-process.Done()
		p.end(deathOf(name, process))
	})
}

// tuneRuntime lets a short-lived Go program use more memory so that it starts faster. An idle program spends most of its processor
// time on waking threads, so with Frugal it gets few threads and its timers may fire together. Variables that the command already
// has take precedence. A command with no variables gets the minimal environment, with dir as its home.
func (o Options) tuneRuntime(dir string, command supervise.Command) supervise.Command {
	if command.Env == nil {
		command.Env = environment.Minimal(dir, dir)
	}
	command.Env = append([]string{"GOGC=400"}, command.Env...)
	if o.Frugal {
		command.Env, command.TimerSlack = append([]string{"GOMAXPROCS=1"}, command.Env...), time.Millisecond
	}
	return command
}

func (p *Plane) prepareEtcd(dir string, o Options, port, peerPort int) (*envtest.Etcd, error) {
	var err error
	p.Etcd, err = supervise.Prepare(dir, o.tuneRuntime(dir, supervise.Command{Args: []string{o.Etcd}, Dir: dir, Help: "--unsafe-no-fsync"}))
	if err != nil {
		return nil, err
	}
	p.own(binaries.Etcd, p.Etcd)
	etcd := &envtest.Etcd{
		Path: p.Etcd.Path(), Out: p.Etcd.Sink(), Err: p.Etcd.Sink(), StartTimeout: 2 * o.Timing.Setup(),
		URL: &url.URL{Scheme: "http", Host: ports.Address(port)}, DataDir: filepath.Join(dir, "etcd"),
	}
	// A lone member elects itself when this timeout ends, and has no peer that it could wrongly think dead.
	heartbeat := 20
	if o.Frugal {
		heartbeat = 100
	}
	etcd.Configure().Set("heartbeat-interval", strconv.Itoa(heartbeat)).Set("election-timeout", strconv.Itoa(5*heartbeat)).
		Set("listen-peer-urls", "http://"+ports.Address(peerPort))
	return etcd, nil
}

func (p *Plane) prepareAPIServer(dir string, o Options, port int) (*envtest.APIServer, error) {
	certs, policy := filepath.Join(dir, "certs"), filepath.Join(dir, "audit-policy.yaml")
	p.AuditPath = filepath.Join(dir, "audit.log")
	err := errors.Join(os.Mkdir(certs, 0o700), os.WriteFile(policy, fixtures.AuditPolicy(), 0o600), os.WriteFile(p.AuditPath, nil, 0o600))
	if err != nil {
		return nil, err
	}
	p.APIServer, err = supervise.Prepare(dir, o.tuneRuntime(dir, o.APIServer))
	if err != nil {
		return nil, err
	}
	p.own(binaries.APIServer, p.APIServer)
	apiserver := &envtest.APIServer{
		Path: p.APIServer.Path(), Out: p.APIServer.Sink(), Err: p.APIServer.Sink(), StartTimeout: 2 * o.Timing.Setup(), CertDir: certs,
	}
	apiserver.ListenAddr = envtest.ListenAddr{Address: "127.0.0.1", Port: strconv.Itoa(port)}
	flags := apiserver.Configure().Set("audit-policy-file", policy).Set("audit-log-path", p.AuditPath).Set("service-account-issuer", TokenIssuer).
		// Without these the apiserver needs a default route, and then refuses loopback as its Service's endpoint.
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	if o.Network { // it taints each new Node as not ready, and no node lifecycle controller runs here to take that back
		flags.Append("disable-admission-plugins", "TaintNodesByCondition")
	}
	for _, flag := range o.Flags {
		name, value, ok := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		if !ok || !strings.HasPrefix(flag, "--") {
			return nil, fmt.Errorf("the apiserver flag %q is not of the form --name=value", flag)
		}
		flags.Set(name, value)
	}
	if path := flags.Get("audit-log-path").Get(nil); !slices.Equal(path, []string{p.AuditPath}) {
		return nil, errors.New("the apiserver flag --audit-log-path cannot be changed: the plane reads that log")
	}
	return apiserver, nil
}

// launch has envtest start both: at once if there is a proxy, which keeps the apiserver waiting until etcd is there.
func (p *Plane) launch(ctx context.Context, etcd *envtest.Etcd, apiserver *envtest.APIServer, untrusted bool) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var starts sync.WaitGroup
	start := func(process *supervise.Process, name string, start func() error) {
		starts.Go(func() {
			err := start()
			process.Launched()
			if err != nil {
				// envtest reports an exit as a timeout, so prefer the supervisor's account.
				select {
				case <-process.Done():
					fail(deathOf(name, process))
				case <-time.After(p.timing.Grace()):
					fail(fmt.Errorf("%s: %w", name, err))
				}
			}
		})
	}
	start(p.Etcd, binaries.Etcd, etcd.Start)
	start(p.APIServer, binaries.APIServer, func() error {
		if p.Proxy == nil {
			if err := p.store.Await(ctx); err != nil {
				select { // etcd is ending, and its end will say why
				case <-ctx.Done():
				case <-time.After(p.timing.Grace()):
					fail(fmt.Errorf("%s: %w", binaries.Etcd, err))
				}
				return err
			}
		}
		return apiserver.Start()
	})
	silence := time.AfterFunc(p.timing.Answer(), func() {
		if untrusted && !answers(ctx, apiserver.HostPort()) {
			fail(fmt.Errorf("%s hangs: it is running, but has not answered any request within %s%s",
				binaries.APIServer, p.timing.Answer(), p.APIServer.Output.DescribeTail()))
		}
	})
	defer silence.Stop()
	// envtest's start takes no context, but returns when its process ends.
	abort := context.AfterFunc(ctx, func() { p.APIServer.Release(); p.Etcd.Release() })
	starts.Wait()
	if !abort() {
		return context.Cause(ctx)
	}
	return nil
}

// awaitReady waits for more than envtest's /healthz does.
func (p *Plane) awaitReady(ctx context.Context) error {
	err := timing.Until(ctx, func() error {
		if _, err := p.Clientset.RESTClient().Get().AbsPath("/readyz").DoRaw(ctx); err != nil {
			return err
		}
		_, err := p.Clientset.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	})
	if err != nil {
		return err
	}
	return p.learnVersion(ctx)
}
