package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/telltale/telltale/fixtures"
	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/timing"
)

// Config says where a Stage gets its plane, and how it works.
type Config struct {
	// Cluster, if set, is attached to. Otherwise envtest starts the stock binaries below.
	Cluster                            *plane.Cluster
	Etcd, APIServer, ControllerManager string
	// Version, if set, is the Kubernetes version that a stock apiserver must have.
	Version string
	Timing  timing.Factor
	// Out is where evidence goes; none is written if it is empty.
	Out string
	// Keep leaves the envtest plane of the first requirement that goes wrong as it is, until Close.
	Keep bool
}

// Stage checks cases, one at a time. It starts a plane when the first needs one.
type Stage struct {
	Config
	// Kept is the kubeconfig of the plane that Keep has kept, if any.
	Kept string

	dir     *scratch.Dir
	workDir string // of the present requirement
	plane   *plane.Plane
	// apiServerSubject is the subject that is the plane's apiserver, or nil for the stock one.
	apiServerSubject *subjectfile.File
	kept             *plane.Plane
	// installations are those of the apiservers that are subjects, whose ports stay reserved until Close.
	installations []*subject.Installation
	// noOtherController is set once it is known that no other controller is at work on an existing cluster.
	noOtherController bool
	// unusable says why a subject's remaining requirements cannot be checked; the key nil stands for all.
	unusable    map[*subjectfile.File]error
	ignoresTerm map[*subjectfile.File]bool
}

// NewStage returns a Stage, which must be closed.
func NewStage(config Config) *Stage {
	return &Stage{Config: config, unusable: map[*subjectfile.File]error{}, ignoresTerm: map[*subjectfile.File]bool{}}
}

// Close stops the planes and removes the Stage's files.
func (st *Stage) Close() error {
	err := st.dropPlane()
	for _, installed := range st.installations {
		installed.ReleasePorts()
	}
	if st.kept != nil {
		err = errors.Join(err, st.kept.Stop())
	}
	if st.dir != nil {
		err = errors.Join(err, st.dir.Remove())
	}
	return err
}

func (st *Stage) dropPlane() error {
	p := st.plane
	st.plane = nil
	if p == nil {
		return nil
	}
	return p.Stop()
}

func (st *Stage) kind() plane.Kind {
	if st.Cluster != nil {
		return st.Cluster.Kind
	}
	return plane.Envtest
}

// apiServerSubjectOf returns the subject if it is an apiserver that envtest is to start.
func (st *Stage) apiServerSubjectOf(c *Case) *subjectfile.File {
	if c.Plane.APIServer && len(c.Subject.Command) > 0 && st.Cluster == nil {
		return c.Subject
	}
	return nil
}

func (st *Stage) options(c *Case) (plane.Options, error) {
	options := plane.Options{Etcd: st.Etcd, APIServer: supervise.Command{Args: []string{st.APIServer}}, Timing: st.Timing}
	options.Network, options.Watchdog, options.Frugal, options.NoProxy = c.Plane.Network, c.Plane.Network, c.Plane.Pooled, c.Plane.Pooled
	if c.Plane.Controllers {
		options.ControllerManager = st.ControllerManager
	}
	if st.apiServerSubjectOf(c) == nil {
		options.Stock = !c.Plane.APIServer
		return options, nil
	}
	installed, err := subject.Install(c.Subject, st.dir.Path)
	if err != nil {
		return options, err
	}
	st.installations = append(st.installations, installed)
	// One apiserver lives through many requirements, so it may write more than a controller, and less of it is kept.
	options.APIServer, options.Untrusted = installed.Command, true
	options.APIServer.Keep, options.APIServer.Limit = 0, 8*subject.MaxOutput
	return options, nil
}

// ready sees to it that the Stage has the plane that a case needs.
func (st *Stage) ready(ctx context.Context, c *Case) (err error) {
	if st.dir == nil {
		st.dir, err = scratch.New()
		if err != nil {
			return err
		}
		st.workDir = filepath.Join(st.dir.Path, "requirement")
	}
	apiServerSubject := st.apiServerSubjectOf(c)
	if st.plane != nil && st.apiServerSubject == apiServerSubject && st.plane.Clock.Ahead() < plane.MaxSkipped {
		return nil
	}
	if err := st.dropPlane(); err != nil {
		return err
	}
	crds, err := c.CRDs()
	if err != nil {
		return err
	}
	st.apiServerSubject = apiServerSubject
	if st.Cluster != nil {
		st.plane, err = plane.Attach(ctx, *st.Cluster, st.Timing)
	} else {
		err = st.startEnvtest(ctx, c, crds)
	}
	if err != nil {
		return err
	}
	if apiServerSubject == nil && !(binaries.Source{Version: st.Version}).Accepts(st.plane.Version) {
		return fmt.Errorf("the plane's apiserver is %s, but Kubernetes %s was asked for", st.plane.Version, st.Version)
	}
	if st.Cluster != nil {
		if err := st.plane.InstallCRDs(ctx, crds); err != nil {
			return err
		}
	}
	if c.Plane.AddToScheme != nil {
		return c.Plane.AddToScheme(st.plane.Client.Scheme())
	}
	return nil
}

func (st *Stage) startEnvtest(ctx context.Context, c *Case, crds []*apiextensionsv1.CustomResourceDefinition) error {
	options, err := st.options(c)
	if err != nil {
		return err
	}
	options.CRDs = crds
	st.plane, err = plane.Start(ctx, options)
	if err != nil || c.Subject.Manifest == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, st.Timing.Setup())
	defer cancel()
	return subject.Furnish(ctx, st.plane, c.Subject.Manifest)
}

// CRDs returns the subject's CRDs, or else the suite's. A deployed controller has its own in the cluster already.
func (c *Case) CRDs() (crds []*apiextensionsv1.CustomResourceDefinition, err error) {
	if !c.Subject.Starts() {
		return nil, nil
	} else if crds := subject.CRDs(c.Subject); len(crds) > 0 {
		return crds, nil
	}
	for _, file := range fixtures.CRDs(cmp.Or(c.Subject.Suite, c.Suite)) {
		objects, err := manifest.Parse(file.Data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		more, err := manifest.OfKind[apiextensionsv1.CustomResourceDefinition](objects, "CustomResourceDefinition")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		crds = append(crds, more...)
	}
	return crds, nil
}

// keep sets the plane aside as it is. The next case gets a new one.
func (st *Stage) keep() error {
	st.kept, st.plane = st.plane, nil
	st.Kept = filepath.Join(st.dir.Path, "kubeconfig")
	return plane.WriteKubeconfig(st.kept.Config, st.Kept)
}
