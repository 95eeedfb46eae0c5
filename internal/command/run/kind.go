package run

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/plane/kindcluster"
	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/subject"
)

// kindLogDir is the folder under --out in which kind's logs are kept after a failure.
const kindLogDir = "kind-logs"

// executeOnKind creates one cluster, and checks one subject at a time on it. Subjects that are apiservers come last, each
// taking the place of the node image's own, so that nothing they do can reach the results of a controller.
func (s *session) executeOnKind(ctx context.Context, cases []*stage.Case) error {
	placed := func(c *stage.Case) bool { return c.Plane.APIServer && len(c.Subject.Command) > 0 }
	onStock := slices.DeleteFunc(slices.Clone(cases), placed)
	apiservers := engine.BySubject(slices.DeleteFunc(slices.Clone(cases), func(c *stage.Case) bool { return !placed(c) }))

	if err := s.Provision(ctx, onStock); err != nil {
		return err
	}
	dir, err := scratch.New()
	if err != nil {
		return err
	}
	s.Defer(dir.Remove)
	// Creating a cluster takes a minute, so a user's apiserver is checked first.
	for _, group := range apiservers {
		if file := group[0].Subject; !engine.IsReference(file) {
			if _, err := forNode(file, dir.Path); err != nil {
				return err
			}
		}
	}
	cluster, err := s.createKind(ctx)
	if err != nil {
		return err
	}

	s.Config.Cluster = &plane.Cluster{Kind: plane.KindNode, Kubeconfig: cluster.Kubeconfig(), AuditLog: cluster.AuditLog()}
	s.Procs = 1
	s.check(ctx, engine.BySubject(onStock))
	s.Config.Version = "" // as on envtest, a subject may be of any version
	for _, group := range apiservers {
		if err := s.place(ctx, cluster, group, dir.Path); err != nil {
			s.abandon(group, err)
			continue
		}
		s.check(ctx, []engine.Job{group})
		if err := cluster.CheckAPIServer(ctx); err != nil && ctx.Err() == nil {
			s.Error(group[0].Subject.Name + ": " + stage.Redact(group[0].Subject, err).Error())
		}
	}

	if ctx.Err() == nil && s.wentWrong() {
		cluster.KeepLogs(ctx)
		if s.options.Keep {
			s.Keep(cluster.Kubeconfig())
		}
	}
	return nil
}

func (s *session) createKind(ctx context.Context) (*kindcluster.Cluster, error) {
	cache, err := binaries.CacheDir()
	if err != nil {
		return nil, err
	}
	logs := filepath.Join(s.Folder.Path, kindLogDir)
	if err := os.RemoveAll(logs); err != nil {
		return nil, fmt.Errorf("removing an earlier run's logs: %w", err)
	}
	cluster, err := kindcluster.Create(ctx, kindcluster.Options{
		Image: s.options.KindImage, StateDir: filepath.Join(cache, "kind"), LogDir: logs, Timing: s.Config.Timing, Progress: s.Source.Progress,
	})
	if err != nil {
		return nil, err
	}
	s.Defer(cluster.Delete)
	if !s.Source.Accepts(cluster.Version) {
		return nil, fmt.Errorf("the node image has Kubernetes %s, but %s was asked for", cluster.Version, s.Source.Version)
	}
	s.Report.Kubernetes = cluster.Version
	return cluster, nil
}

// place makes the subject of a group of cases the cluster's apiserver.
func (s *session) place(ctx context.Context, cluster *kindcluster.Cluster, group []*stage.Case, parent string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// The reference must fit the rest of the control plane.
	source := s.Source
	if source.Version == "" {
		source.Version = strings.TrimPrefix(semver.MajorMinor(cluster.Version), "v")
	}
	if err := engine.Provision(ctx, group, plane.KindNode, source, &stage.Config{}); err != nil {
		return err
	}
	server, err := forNode(group[0].Subject, parent)
	if err != nil {
		return err
	}
	return stage.Redact(group[0].Subject, cluster.PlaceAPIServer(ctx, server))
}

// forNode prepares an apiserver subject under parent. Of the environment it gets only what its file sets.
func forNode(file *subjectfile.File, parent string) (kindcluster.APIServer, error) {
	server := kindcluster.APIServer{Dir: parent, Env: map[string]string{}}
	if err := subject.CheckProgram(file); err != nil {
		return server, err
	}
	installed, err := subject.Install(file, parent)
	if err != nil {
		return server, err
	}
	server.Command = installed.Command.Args
	for _, pair := range installed.Command.Env {
		name, value, _ := strings.Cut(pair, "=")
		if _, set := file.Env[name]; set || slices.Contains(file.PassEnv, name) {
			server.Env[name] = value
		}
	}
	return server, server.Check()
}

func (s *session) wentWrong() bool {
	return len(s.Report.Errors) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(s.results)), func(result report.Result) bool { return result.Outcome.Bad() })
}
