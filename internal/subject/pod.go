package subject

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/process/isolate"
	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/record"
)

// accountPath is where a pod finds its token.
const accountPath = "/var/run/secrets/kubernetes.io/serviceaccount"

// Namespace is that of the program's pod.
func (p *Program) Namespace() string {
	if p.Container != nil {
		return p.Container.Pod.Namespace
	}
	return metav1.NamespaceDefault
}

// account is the folder that is mounted at accountPath.
func (p *Program) account() string { return filepath.Join(p.folder, "account") }

// NewToken has the apiserver issue a token of the program's ServiceAccount, and keeps that out of all reports.
func (p *Program) NewToken(ctx context.Context, audiences ...string) (string, error) {
	token, err := p.Account.NewToken(ctx, audiences...)
	p.Secrets.Name("api-token", token)
	return token, err
}

// otherTokens returns a token for each audience, other than the apiserver, that a volume asks for.
func (p *Program) otherTokens(ctx context.Context, parts []corev1.VolumeProjection) (tokens map[string]string, err error) {
	tokens = map[string]string{}
	for _, part := range parts {
		if wanted := part.ServiceAccountToken; wanted != nil && wanted.Audience != "" && wanted.Audience != plane.TokenIssuer {
			tokens[wanted.Audience], err = p.NewToken(ctx, wanted.Audience)
			if err != nil {
				return nil, err
			}
		}
	}
	return tokens, nil
}

// RenewToken puts a new API token wherever the running program has found the old one, as a kubelet does.
func (p *Program) RenewToken(ctx context.Context, token string) error {
	p.Config.BearerToken = token
	err := errors.Join(write(p.account(), "next", token), os.Rename(filepath.Join(p.account(), "next"), filepath.Join(p.account(), "token")), p.writeKubeconfig())
	for _, v := range p.volumes {
		v.mu.Lock()
		v.token = token
		v.mu.Unlock()
		if len(v.parts) > 0 {
			err = errors.Join(err, v.fill(ctx))
		}
	}
	return err
}

// Needs returns the objects from which the program's pod takes variables and files.
func (p *Program) Needs() (refs []record.Ref) {
	if p.Container == nil {
		return nil
	}
	sources := container{Container: p.Container}.sources()
	for _, first := range p.Container.InitContainers() {
		sources = append(sources, container{Container: &first}.sources()...)
	}
	for _, s := range sources {
		refs = append(refs, record.Ref{Resource: s.resource, Kind: map[string]string{"secrets": "Secret", "configmaps": "ConfigMap"}[s.resource], Namespace: p.Namespace(), Name: s.name})
	}
	return refs
}

// withServices replaces the variables of services in a text of the manifest. It leaves other dollar signs alone.
func (p *Program) withServices(text string) string {
	for name, url := range p.Services {
		text = strings.ReplaceAll(text, "${"+name+"}", url)
	}
	return text
}

// inPod returns the command with all that a pod would give it now.
func (p *Program) inPod(ctx context.Context) (command supervise.Command, err error) {
	command = p.Command
	env, account := map[string]string{}, p.account()
	if p.File.Isolated { // without the mounted files and the private network, these would mislead a client
		env, err = p.serviceVariables(ctx)
		if err != nil {
			return command, err
		}
	}
	err = errors.Join(write(account, "token", p.Config.BearerToken), write(account, "ca.crt", string(p.Config.CAData)), write(account, "namespace", p.Namespace()))
	if err != nil {
		return command, err
	}
	mounts := []isolate.Mount{{Source: account, Target: accountPath}}
	if p.Container != nil {
		c := container{p.Container, p.Plane}
		env["HOSTNAME"] = p.hostname()
		err = c.environment(ctx, env)
		if err == nil {
			mounts, err = p.mountVolumes(ctx, c, env, mounts)
		}
		if err != nil {
			return command, fmt.Errorf("the container %s: %w", c, err)
		}
	}
	mounts = append(mounts, p.files...)
	move := func(text string) string { return text }
	if p.File.Isolated {
		command.Isolation = p.isolation(mounts)
		err = p.setIdentity(&command)
	} else {
		move, err = p.relocate(mounts)
	}
	if err != nil {
		return command, err
	}
	command.Env = slices.Clip(command.Env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !p.File.Sets(name) && name != "KUBECONFIG" && (name != "TMPDIR" || p.File.Isolated) {
			command.Env = append(command.Env, name+"="+move(p.withServices(env[name])))
		}
	}
	if p.inImage() {
		err = p.enterImage(&command, env)
		return command, err
	}
	command.Args = command.Args[:1:1]
	for _, arg := range p.Command.Args[1:] {
		if p.Container != nil {
			arg = expand(arg, env)
		}
		command.Args = append(command.Args, move(p.withServices(arg)))
	}
	return command, nil
}

// mountVolumes starts the volumes at the first start. They outlive a restart, as a pod's do.
func (p *Program) mountVolumes(ctx context.Context, c container, env map[string]string, mounts []isolate.Mount) ([]isolate.Mount, error) {
	for _, m := range c.VolumeMounts {
		i := slices.IndexFunc(c.Pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })
		parts := []corev1.VolumeProjection(nil)
		if i >= 0 { // or else it is a StatefulSet's claim
			parts = projections(c.Pod.Spec.Volumes[i])
		}
		if len(parts) == 0 && filepath.Clean(m.MountPath) == "/tmp" && !p.inImage() {
			continue // it has one of its own anyway
		}
		v, err := p.volumes[m.Name], error(nil)
		if v == nil {
			v = &volume{
				container: c, dir: filepath.Join(p.folder, fmt.Sprint("volume-", len(p.volumes))), parts: parts,
				token: p.Config.BearerToken, ca: p.Config.CAData, allowMissing: len(p.File.Manifest.Containers) > 1,
			}
			if p.volumes == nil {
				p.volumes = map[string]*volume{}
			}
			v.otherTokens, err = p.otherTokens(ctx, parts)
			p.volumes[m.Name], err = v, errors.Join(err, v.start(ctx))
		}
		mount, failure := v.mount(m, env)
		err = errors.Join(err, failure)
		if err != nil {
			return nil, fmt.Errorf("the volume %s: %w", m.Name, err)
		}
		mounts = append(mounts, mount)
	}
	return mounts, nil
}

func (p *Program) isolation(mounts []isolate.Mount) *isolate.Spec {
	spec := &isolate.Spec{Mounts: mounts, Keep: []string{p.folder}}
	if !p.inImage() {
		spec.Keep = []string{p.Command.Args[0], p.Command.Dir, p.folder}
	}
	for _, address := range append([]string{p.Config.Host}, p.Reach...) {
		spec.Reach = append(spec.Reach, portOf(address))
	}
	if p.apiPort() == httpsPort {
		spec.Forwards = []isolate.Forward{{Port: httpsPort, HostPort: portOf(p.Config.Host)}}
	}
	return spec
}

// portOf returns the port in the URL of one of our own servers.
func portOf(address string) (port int) {
	if u, err := url.Parse(address); err == nil {
		port, _ = strconv.Atoi(u.Port())
	}
	return port
}

// electing matches the usual flags for leader election, which takes its namespace from a file that only a pod has.
var electing = regexp.MustCompile(`^(--?(leader-elect|(enable-)?leader-election))(=true)?$`)

// relocate is the fallback for systems without private mounts. It puts the files under a private folder, whose tmp is the program's
// TMPDIR, and turns leader election off. It returns a function that rewrites the paths in an argument or a variable to point into
// that folder.
func (p *Program) relocate(mounts []isolate.Mount) (move func(string) string, err error) {
	slices.SortFunc(mounts, func(a, b isolate.Mount) int { return strings.Compare(a.Target, b.Target) })
	root := filepath.Join(p.folder, "root")
	for _, m := range mounts {
		link := root + m.Target
		err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o700), os.RemoveAll(link), os.Symlink(m.Source, link))
	}
	return func(text string) string {
		start := strings.Index(text, "=") + 1
		if slices.ContainsFunc(mounts, func(m isolate.Mount) bool { return strings.HasPrefix(text[start:]+"/", m.Target+"/") }) {
			return text[:start] + root + text[start:]
		}
		return electing.ReplaceAllString(text, "$1=false")
	}, err
}

// Close must be called after the last process has ended.
func (p *Program) Close() (err error) {
	if p.Installation != nil {
		p.ReleasePorts()
	}
	for _, v := range p.volumes {
		err = errors.Join(err, v.stop())
	}
	return err
}

// CanIsolate says why this system cannot give a deployed subject private namespaces, if it cannot.
func CanIsolate() error {
	dir, err := scratch.New()
	if err != nil {
		return err
	}
	return errors.Join(supervise.CanIsolate(dir.Path), dir.Remove())
}
