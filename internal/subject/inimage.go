package subject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/subject/image"
)

// initLimit is how long an init container may run.
const initLimit = 2 * time.Minute

// inImage reports whether the program runs from the subject's image.
func (p *Program) inImage() bool { return p.File.InImage(p.Container) }

// imageCommandLine combines an image's entrypoint and Cmd with a container's command and args, as Kubernetes does. env has the values
// of the container's $(NAME). own is the subject file's command, which replaces both.
func imageCommandLine(from *subjectfile.Image, c *install.Container, env map[string]string, own []string) []string {
	expandAll := func(words []string) (expanded []string) {
		for _, word := range words {
			expanded = append(expanded, expand(word, env))
		}
		return expanded
	}
	entrypoint, args := from.Entrypoint, from.Cmd
	if c != nil && len(c.Command) > 0 {
		entrypoint, args = expandAll(c.Command), nil
	}
	if c != nil && len(c.Args) > 0 {
		args = expandAll(c.Args)
	}
	switch {
	case len(own) == 0:
		return slices.Concat(entrypoint, args)
	case own[0] != subjectfile.Binary:
		return slices.Clone(own)
	case len(entrypoint) == 0:
		entrypoint = args[:min(len(args), 1)]
	}
	if len(entrypoint) == 0 {
		return nil
	}
	return slices.Concat(entrypoint, own[1:])
}

var errNoCommand = errors.New("the image has no entrypoint, and nothing gives it a command")

// imageAccount returns whom a container of an image runs as. The container's own settings take precedence over its pod's, and those
// over the image's.
func imageAccount(from *subjectfile.Image, c *install.Container) (image.Account, error) {
	if c == nil {
		return image.LookUser(from, from.User)
	}
	own, pod := cmp.Or(c.SecurityContext, &corev1.SecurityContext{}), cmp.Or(c.Pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	user, group, _ := strings.Cut(from.User, ":")
	if id := cmp.Or(own.RunAsUser, pod.RunAsUser); id != nil {
		user, group = fmt.Sprint(*id), ""
	}
	if id := cmp.Or(own.RunAsGroup, pod.RunAsGroup); id != nil {
		group = fmt.Sprint(*id)
	}
	return image.LookUser(from, strings.TrimSuffix(user+":"+group, ":"))
}

// enterImage completes a command that has its pod's variables and mounts with what the image adds. env has those variables.
func (p *Program) enterImage(command *supervise.Command, env map[string]string) error {
	from, spec := p.File.Unpacked, command.Isolation
	account, err := imageAccount(from, p.Container)
	if err != nil {
		return err
	}
	command.Dir = path.Join("/", from.WorkingDir)
	if p.Container != nil && p.Container.WorkingDir != "" {
		command.Dir = path.Join("/", p.Container.WorkingDir)
	}
	spec.Image, spec.User, spec.Group = from.Root, account.UID, account.GID
	spec.Folders = []string{"/tmp", command.Dir}
	command.Env = slices.Concat([]string{"PATH=" + image.DefaultPath, "HOME=" + account.Home}, from.Env, command.Env)
	command.Args = imageCommandLine(from, p.Container, env, p.Command.Args)
	if len(command.Args) == 0 {
		return errNoCommand
	}
	for i, arg := range command.Args {
		command.Args[i] = p.withServices(arg)
	}
	var searchPath string
	for _, variable := range command.Env { // the last one counts
		if value, found := strings.CutPrefix(variable, "PATH="); found {
			searchPath = value
		}
	}
	command.Args[0], err = image.LookPath(from, command.Args[0], searchPath)
	return err
}

// passedVariables returns those of telltale's own variables that a subject file passes on.
func passedVariables(f *subjectfile.File) (env []string) {
	for _, name := range f.PassEnv {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// runInitContainers runs each init container to its end, with the program's volumes. They call the apiserver itself and not the proxy,
// because nothing could lift a fault while the start of the subject waits for them.
func (p *Program) runInitContainers(ctx context.Context) error {
	if p.Container == nil {
		return nil
	}
	file := *p.File
	file.Command = nil
	for _, c := range p.Container.InitContainers() {
		first := &Program{
			File: &file, Dir: p.Dir, Container: &c, Plane: p.Plane, Config: p.Account.Config, Account: p.Account, Secrets: p.Secrets,
			Reach: p.Reach, Cluster: p.Cluster, Services: p.Services, volumes: p.volumes,
		}
		err := first.runToEnd(ctx)
		p.volumes = first.volumes // Close stops them
		if err != nil {
			return fmt.Errorf("the init container %s %w", c, err)
		}
	}
	return nil
}

// runToEnd returns an error that completes a sentence about the program, unless that exits with 0.
func (p *Program) runToEnd(ctx context.Context) error {
	command, err := p.nextCommand(ctx)
	if p.Installation != nil {
		defer p.ReleasePorts()
	}
	var process *supervise.Process
	if err == nil {
		process, err = supervise.Start(p.Dir, command)
	}
	if err != nil {
		return fmt.Errorf("could not be run: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, initLimit, fmt.Errorf("it may take %s", initLimit))
	defer cancel()
	select {
	case <-process.Done():
	case <-ctx.Done():
		process.Kill()
		return fmt.Errorf("did not end: %w%s", context.Cause(ctx), process.Output.DescribeTail())
	}
	if exit := process.Exit(); exit.Code != 0 || exit.Signal != 0 || exit.StartError != "" {
		return errors.New(process.ExitSummary())
	}
	return nil
}

// checkImage says why a container cannot be run from the subject's image, if that is plain before it is tried. c may be nil.
func checkImage(f *subjectfile.File, c *install.Container) error {
	if len(imageCommandLine(f.Unpacked, c, nil, f.Command)) == 0 {
		return errNoCommand
	}
	_, err := imageAccount(f.Unpacked, c)
	return err
}

// FetchImage puts the subject's image into the cache, if it has one and that has not been done, and checks that it can be run.
func FetchImage(ctx context.Context, f *subjectfile.File, source binaries.Source) (err error) {
	if f.Image == "" || f.Unpacked != nil {
		return nil
	}
	f.Unpacked, err = image.Fetch(ctx, f.ImageRef(), source)
	if err != nil {
		return err
	}
	if f.Manifest == nil {
		return checkImage(f, nil)
	}
	for _, c := range f.Manifest.Containers {
		if err := checkImage(f, &c); err != nil && f.InImage(&c) {
			return fmt.Errorf("the container %s: %w", c, err)
		}
	}
	return nil
}
