package run

import (
	"errors"
	"fmt"
	"os"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/kindcluster"
	"github.com/telltale/telltale/internal/stage"
)

// Options are the flags of telltale run.
type Options struct {
	engine.Common
	engine.Choice
	Plane                           plane.Kind
	Kubeconfig, AuditLog, KindImage string
	Shard                           string
	// Scenarios are files to run in place of the suites. Install, Values, Image and Defect are for their subject.
	Scenarios, Install, Values []string
	Image, Defect              string
	// Shuffle, if not zero, seeds a random order.
	Shuffle             uint64
	Keep, FailOnPartial bool
}

func (o Options) check() error {
	existing := o.Plane == plane.Existing
	switch {
	case !existing && o.Plane != plane.Envtest && o.Plane != plane.KindNode:
		return errors.New(yamlfile.Unknown("plane", string(o.Plane), []string{string(plane.Envtest), string(plane.KindNode), string(plane.Existing)}))
	case existing && o.Kubeconfig == "":
		return errors.New("--plane existing needs --kubeconfig FILE: the ambient kubeconfig is never used")
	case !existing && o.Kubeconfig+o.AuditLog != "":
		return errors.New("--kubeconfig and --audit-log go with --plane existing")
	case o.KindImage != "" && o.Plane != plane.KindNode:
		return errors.New("--kind-image goes with --plane kind")
	case o.KindImage == "" && o.Plane == plane.KindNode && o.Source.Check() == nil && !o.Source.Accepts(kindcluster.DefaultVersion()):
		return fmt.Errorf("kind's own node image has Kubernetes %s: for %s, name another with --kind-image", kindcluster.DefaultVersion(), o.Source.Version)
	case existing && o.Keep:
		return errors.New("--keep does not go with --plane existing, from which telltale always removes what it created")
	}
	if existing {
		if _, err := o.cluster().RESTConfig(); err != nil {
			return err
		}
		if _, err := os.Stat(o.AuditLog); o.AuditLog != "" && err != nil {
			return fmt.Errorf("--audit-log: %w", err)
		}
	}
	return o.Check()
}

func (o Options) cluster() *plane.Cluster {
	return &plane.Cluster{Kind: plane.Existing, Kubeconfig: o.Kubeconfig, AuditLog: o.AuditLog}
}

func (o Options) build() engine.Build {
	return engine.Build{Binary: o.Binary, Image: o.Image, Install: o.Install, Values: o.Values, Kubernetes: o.Source.Release(), Defect: o.Defect}
}

// rerun is the command that checks one case alone, which may be of a scenario.
func (o Options) rerun(c *stage.Case, scenario string) []string {
	args := engine.AppendFlag([]string{engine.Program(), "run"}, "--scenario", scenario, "")
	if len(o.Subjects) > 0 {
		args = append(args, "--subject", c.Subject.Source)
	}
	args = append(args, o.build().RerunFlags()...)
	args = engine.AppendFlag(args, "--plane", string(o.Plane), string(plane.Envtest))
	args = engine.AppendFlag(args, "--kubeconfig", o.Kubeconfig, "")
	args = engine.AppendFlag(args, "--audit-log", o.AuditLog, "")
	args = engine.AppendFlag(args, "--kind-image", o.KindImage, "")
	return engine.Alone(append(args, o.RerunFlags()...), o.Out, c.ID())
}
