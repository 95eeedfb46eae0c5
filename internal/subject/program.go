package subject

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/telltale/telltale/internal/plane/service"

	"k8s.io/client-go/rest"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/record/secret"
)

// Program runs a controller, one process at a time.
type Program struct {
	File *subjectfile.File
	// Dir is the folder under which its files go.
	Dir string
	// Container is what it runs as, if the subject has a manifest. Its settings come from Plane.
	Container *install.Container
	Plane     *plane.Plane
	// User is its name in the audit log. It is empty without the capability KnownUser.
	User string
	// Config is how it reaches the apiserver. Whoever starts it may put a proxy in between.
	Config *rest.Config
	// Account issues the tokens of its pod, and Secrets is told of each.
	Account *plane.Account
	Secrets *secret.Redactor
	// Reach are the URLs of other servers on loopback that it must be able to call.
	Reach []string
	// Cluster, if set, is where the names and addresses of Services and pods lead.
	Cluster *service.Cluster
	// Services has the URL of each of the workload's services, by its variable.
	Services map[string]string
	// Installation is that of the last start.
	*Installation

	volumes map[string]*volume
	// afterBase is the program's own build, while it runs an earlier one.
	afterBase build
	mu        sync.Mutex
	processes []*supervise.Process
}

// Name distinguishes it from the subject's other programs. It is empty if there are none.
func (p *Program) Name() string {
	if p.Container == nil || len(p.File.Manifest.Containers) == 1 {
		return ""
	}
	return install.Key(*p.Container, p.File.Manifest.Containers)
}

// nextCommand returns the command for a start now. It installs the program at the first.
func (p *Program) nextCommand(ctx context.Context) (command supervise.Command, err error) {
	if p.Installation == nil {
		p.Installation, err = installAs(p.File, p.Container, p.Dir, p.Services)
		if err != nil {
			return command, err
		}
		if err := p.writeKubeconfig(); err != nil {
			return command, err
		}
	}
	if p.File.Deployed() {
		return p.inPod(ctx)
	}
	return p.Command, nil
}

// Launch starts a process. It keeps the files and ports of the one before.
func (p *Program) Launch(ctx context.Context) (process *supervise.Process, err error) {
	command, err := p.nextCommand(ctx)
	if err == nil && p.Process() == nil {
		err = p.runInitContainers(ctx)
	}
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	process, err = supervise.Start(p.Dir, command)
	if err == nil {
		p.processes = append(p.processes, process)
	}
	return process, err
}

// writeKubeconfig writes the kubeconfig. For a program in a pod, that points to the token file that RenewToken updates.
func (p *Program) writeKubeconfig() error {
	namespace, config := "", rest.CopyConfig(p.Config)
	if p.Container != nil {
		namespace = p.Namespace()
	}
	if p.File.Deployed() {
		config.BearerTokenFile = filepath.Join(p.account(), "token")
	}
	if err := plane.WriteKubeconfigIn(namespace, config, p.Kubeconfig); err != nil {
		return fmt.Errorf("writing the kubeconfig: %w", err)
	}
	return nil
}

// Processes returns all that have been started.
func (p *Program) Processes() []*supervise.Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.processes)
}

// Process returns the last, or nil.
func (p *Program) Process() *supervise.Process {
	if all := p.Processes(); len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

// Output is all that the processes have written.
func (p *Program) Output() string {
	var all strings.Builder
	for _, process := range p.Processes() {
		all.WriteString(process.Output.String())
	}
	return all.String()
}
