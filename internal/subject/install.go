// Package subject installs, starts, restarts and stops the program under test.
package subject

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/plane/servingcert"
	"github.com/telltale/telltale/internal/process/environment"
	"github.com/telltale/telltale/internal/process/isolate"
	"github.com/telltale/telltale/internal/process/ports"
	"github.com/telltale/telltale/internal/process/supervise"
)

// MaxOutput is how much one process of a subject may write before it is killed for flooding.
const MaxOutput = 32 << 20

// Installation is a subject with its files written and its variables replaced, ready to be started.
type Installation struct {
	Command supervise.Command
	// Kubeconfig is where the caller is to write the subject's kubeconfig.
	Kubeconfig string
	// Ports are the values of its ${PORT_n}.
	Ports []int
	// ReleasePorts ends their reservation.
	ReleasePorts func()
	// CA verifies its serving certificate.
	CA []byte
	// WebhookURL is empty if it declares no webhook.
	WebhookURL string

	folder string
	// files are those of the subject file that have an absolute path.
	files []isolate.Mount
}

// Install prepares the subject in a new folder under parent, with ports that are reserved for it.
func Install(f *subjectfile.File, parent string) (*Installation, error) {
	return installAs(f, nil, parent, nil)
}

// installAs prepares one program of the subject: that of a container, or else its command.
func installAs(f *subjectfile.File, c *install.Container, parent string, services map[string]string) (*Installation, error) {
	in, err := prepare(f, c, parent, services)
	if err != nil {
		return nil, fmt.Errorf("preparing the subject %s: %w", f.Name, err)
	}
	return in, nil
}

func prepare(f *subjectfile.File, c *install.Container, parent string, services map[string]string) (*Installation, error) {
	if err := f.CheckServices(slices.Collect(maps.Keys(services))); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "subject-")
	if err != nil {
		return nil, err
	}
	work, tmp := filepath.Join(dir, "work"), filepath.Join(dir, "root", "tmp")
	certs := filepath.Join(tmp, "k8s-webhook-server", "serving-certs") // where controller-runtime looks
	in := &Installation{Kubeconfig: filepath.Join(dir, "kubeconfig"), folder: dir}
	in.Ports, in.ReleasePorts, err = ports.Reserve(len(f.PortNames()))
	if err != nil {
		return nil, err
	}
	fill := f.Filler(subjectfile.Values{Kubeconfig: in.Kubeconfig, WorkDir: work, CertDir: certs, Ports: in.Ports, Services: services})

	cert, err := servingcert.New()
	if err != nil {
		return nil, err
	}
	in.CA = cert.CA
	err = errors.Join(os.Mkdir(work, 0o700), write(certs, "tls.crt", string(cert.Cert)+string(cert.CA)), write(certs, "tls.key", string(cert.Key)))
	for name, content := range f.Files {
		err = errors.Join(err, write(work, name, fill(content)))
		if filepath.IsAbs(name) {
			in.files = append(in.files, isolate.Mount{Source: filepath.Join(work, name), Target: filepath.Clean(name)})
		}
	}
	if err != nil {
		return nil, err
	}

	in.Command = supervise.Command{Dir: f.Dir, Keep: MaxOutput, Limit: MaxOutput}
	if f.Dir == "" {
		in.Command.Dir = work
	}
	for _, arg := range f.Command {
		in.Command.Args = append(in.Command.Args, fill(arg))
	}
	if f.InImage(c) { // enterImage does the rest at each start
		in.Command.Env = passedVariables(f)
	} else if err := in.useHostProgram(f, c, tmp, fill); err != nil {
		return nil, err
	}
	for name, url := range services {
		in.Command.Env = append(in.Command.Env, name+"="+url)
	}
	for name, value := range f.Env {
		in.Command.Env = append(in.Command.Env, name+"="+fill(value))
	}
	in.Command.Env = append(in.Command.Env, "KUBECONFIG="+in.Kubeconfig)
	if f.Webhook != nil {
		in.WebhookURL = "https://127.0.0.1:" + fill(f.Webhook.Port) + f.Webhook.Path
	}
	return in, nil
}

// useHostProgram completes the command line and the environment of a program of this machine.
func (in *Installation) useHostProgram(f *subjectfile.File, c *install.Container, tmp string, fill func(string) string) (err error) {
	if len(f.Command) == 0 {
		args, _ := c.Arguments(fill(c.Program)) // Deploy has tried it
		in.Command.Args = append([]string{fill(c.Program)}, args...)
	}
	in.Command.Args[0], err = program(f, in.Command.Args[0])
	if err != nil {
		return err
	}
	if c != nil && f.Isolated {
		tmp = "/tmp" // where its volumes are
	}
	in.Command.Env, err = environment.ForUserProgram(filepath.Join(in.folder, "home"), tmp, f.PassEnv)
	return err
}

// write makes a file that may also be a script to run.
func write(dir, name, content string) error {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o700)
}

// CheckProgram says why the subject's program cannot be run, if that is plain before it is tried.
func CheckProgram(f *subjectfile.File) error {
	command, programs := f.HostPrograms()
	if len(command) > 0 {
		programs = command[:1]
	}
	var err error
	if f.Binary != "" && len(programs) > 0 {
		_, err = os.Stat(f.Binary)
	}
	for _, name := range programs {
		if rest, ok := strings.CutPrefix(name, subjectfile.Binary); ok && !strings.Contains(rest, "$") {
			err = binaries.Executable(f.Binary + rest)
		} else if !strings.Contains(name, "$") && err == nil {
			_, err = program(f, name)
		}
		if err != nil {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("the subject %s cannot be run: %w", f.Name, err)
	}
	return nil
}

// program finds a command's first word: a path relative to the file, or a bare name on PATH.
func program(f *subjectfile.File, name string) (string, error) {
	if !strings.Contains(name, "/") {
		return exec.LookPath(name)
	}
	return f.Path(name), binaries.Executable(f.Path(name))
}
