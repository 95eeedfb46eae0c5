// Package kindcluster creates the kind cluster of kind-config.yaml, proves that it is fit for a run, and deletes it.
package kindcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/telltale/telltale"
	"github.com/telltale/telltale/internal/record/secret"
	"github.com/telltale/telltale/internal/timing"
)

// The files in a cluster's folder, which stands in for the checkout that kind-config.yaml's paths are relative to.
const (
	configFile     = "kind-config.yaml"
	auditLogFile   = ".kind-audit/audit.log"
	kubeconfigFile = "kubeconfig"
)

// Options say how to create a cluster.
type Options struct {
	// Image is the node image; empty means kind's own.
	Image string
	// StateDir holds a folder for each cluster while it exists. It must be absolute, and the same from run to run.
	StateDir string
	// LogDir is where kind's logs are kept after a failure.
	LogDir string
	Timing timing.Factor
	// Progress is told of each step; it may be nil.
	Progress func(text string)
}

// Cluster is a kind cluster that this process owns.
type Cluster struct {
	Name   string
	Engine Engine
	// Version is that of the node image's own apiserver, such as v1.37.0.
	Version string

	dir     string
	lock    *flock.Flock
	options Options
	client  kubernetes.Interface
	// transcript is the output of the helpers that failed.
	transcript []string
	// manifest is the apiserver's static pod as kubeadm wrote it, and placed the UID of the pod that replaced it last.
	manifest string
	placed   types.UID
}

// DefaultVersion is the Kubernetes version of kind's own node image, such as v1.37.0.
func DefaultVersion() string {
	name, _, _ := strings.Cut(defaults.Image, "@")
	return name[strings.LastIndexByte(name, ':')+1:]
}

// Create returns a cluster whose nodes are ready and whose audit log works. If it fails, or ctx ends first, nothing of
// the cluster remains.
func Create(ctx context.Context, options Options) (*Cluster, error) {
	engine, err := FindEngine(ctx)
	if err != nil {
		return nil, err
	}
	c, err := claimNew(ctx, engine, options)
	if err != nil {
		return nil, fmt.Errorf("preparing for a kind cluster: %w", err)
	}
	c.say("kind: creating cluster %s with %s", c.Name, engine)
	if err := c.create(ctx); err != nil {
		if ctx.Err() == nil {
			c.KeepLogs(ctx)
		}
		return nil, errors.Join(fmt.Errorf("creating the kind cluster: %w", err), c.Delete())
	}
	return c, nil
}

func (c *Cluster) create(ctx context.Context) error {
	// The apiserver runs as root and would make a log that only root can read. One that exists keeps its owner.
	err := errors.Join(os.CopyFS(c.dir, telltale.KindFiles()), os.Mkdir(filepath.Dir(c.AuditLog()), 0o700),
		os.WriteFile(c.AuditLog(), nil, 0o600))
	if err != nil {
		return err
	}
	// Long enough to pull a node image over a slow link.
	limit := 20 * c.options.Timing.Setup()
	creating, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("kind did not finish within %s", limit))
	defer cancel()
	if err := c.runInHelper(creating, task{Action: createCluster, Image: c.options.Image}); err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig())
	if err != nil {
		return err
	}
	config.Timeout, config.QPS = c.options.Timing.Probe(), -1
	c.client, err = kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	return c.awaitReady(ctx)
}

// Kubeconfig is the path of an administrator's kubeconfig, which belongs to this cluster alone.
func (c *Cluster) Kubeconfig() string { return filepath.Join(c.dir, kubeconfigFile) }

// AuditLog is the path of the apiserver's audit log.
func (c *Cluster) AuditLog() string { return filepath.Join(c.dir, auditLogFile) }

// KeepLogs saves the logs of the nodes and their pods. It is called when something has gone wrong already, and so
// saves what it can: what it could not is noted in kind.log.
func (c *Cluster) KeepLogs(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timing.Setup())
	defer cancel()
	dir, err := filepath.Abs(c.options.LogDir)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		_ = c.runInHelper(ctx, task{Action: collectLogs, LogDir: dir})
		err = os.WriteFile(filepath.Join(dir, "kind.log"), []byte(strings.Join(c.transcript, "\n")+"\n"), 0o644)
		if unsafe := new(secret.Redactor).Tree(dir); unsafe != nil {
			err = errors.Join(unsafe, os.RemoveAll(dir))
		}
	}
	if err != nil {
		c.say("kind: its logs could not be kept: %v", err)
		return
	}
	c.say("kind: its logs are in %s", c.options.LogDir)
}

// Delete removes the cluster and its folder. It takes no context, as it must also work after an interrupt.
func (c *Cluster) Delete() error {
	defer func() { _ = c.lock.Close() }()
	limit := 2 * c.options.Timing.Setup()
	ctx, cancel := context.WithTimeoutCause(context.Background(), limit, fmt.Errorf("%s did not finish within %s", c.Engine, limit))
	defer cancel()
	started := time.Now()
	if err := c.runInHelper(ctx, task{Action: deleteCluster}); err != nil {
		return fmt.Errorf("deleting kind cluster %s, which the next run will try again: %w", c.Name, err)
	}
	c.say("kind: deleted cluster %s in %s", c.Name, time.Since(started).Round(100*time.Millisecond))
	return os.RemoveAll(c.dir)
}

func (c *Cluster) say(format string, args ...any) {
	if c.options.Progress != nil {
		c.options.Progress(fmt.Sprintf(format, args...))
	}
}
