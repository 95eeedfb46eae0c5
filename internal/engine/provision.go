package engine

import (
	"context"
	"os"
	"slices"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/subject"
)

// Provision gets the programs that the cases need on a plane of the given kind: it fills in the stock binaries of
// config, and the programs of references. What users gave is checked first, since a build can take minutes.
func Provision(ctx context.Context, cases []*stage.Case, kind plane.Kind, source binaries.Source, config *stage.Config) (err error) {
	for _, c := range cases {
		if err := subject.FetchImage(ctx, c.Subject, source); err != nil {
			return err
		}
		if err := subject.BuildPackage(ctx, c.Subject, source); err != nil {
			return err
		}
		if !IsReference(c.Subject) {
			if err := subject.CheckProgram(c.Subject); err != nil {
				return err
			}
		}
	}
	if kind == plane.Envtest {
		config.Etcd, err = source.Stock(ctx, binaries.Etcd)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(cases, func(c *stage.Case) bool { return !c.Plane.APIServer || len(c.Subject.Command) == 0 }) {
			config.APIServer, err = source.Stock(ctx, binaries.APIServer)
			if err != nil {
				return err
			}
		}
		if slices.ContainsFunc(cases, func(c *stage.Case) bool { return c.Plane.Controllers }) {
			config.ControllerManager, err = source.Stock(ctx, binaries.ControllerManager)
			if err != nil {
				return err
			}
		}
	}
	if kind == plane.KindNode {
		source.OS = "linux"
	}
	var reference string
	for _, c := range cases {
		switch {
		case !IsReference(c.Subject), c.Plane.APIServer && kind == plane.Existing:
		case !c.Plane.APIServer:
			c.Subject.Binary, err = os.Executable()
		case reference == "":
			reference, err = source.Reference(ctx)
			fallthrough
		default:
			c.Subject.Binary = reference
		}
		if err != nil {
			return err
		}
	}
	return nil
}
