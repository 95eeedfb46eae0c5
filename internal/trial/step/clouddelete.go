package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

var cloudKinds = []openstack.Kind{
	openstack.KindNetwork, openstack.KindSubnet, openstack.KindRouter, openstack.KindPort,
	openstack.KindSecurityGroup, openstack.KindSecurityGroupRule, openstack.KindKeyPair, openstack.KindShareNetwork,
	"floatingip", "subnetpool", "trunk",
}

// CloudDelete deletes resources in the fake OpenStack, as another user of the project would.
type CloudDelete struct {
	// Resources is a kind and, after a space, a name or an id in which * stands for any part, as in "keypair shoot-*".
	Resources string `yaml:"cloudDelete"`
	// Within is how long to wait for there to be one.
	Within scenario.Time `yaml:"within,omitempty"`
}

// Check implements Step.
func (s *CloudDelete) Check(c *scenario.Checker) error {
	kind, name, _ := strings.Cut(s.Resources, " ")
	switch {
	case !c.File.Cloud:
		return c.At("cloudDelete").Errorf("cloudDelete is for the fake OpenStack, and no object leads the subject there with ${OPENSTACK_AUTH_URL}")
	case name == "":
		return c.At("cloudDelete").Errorf("cloudDelete needs a kind and a name, as in \"keypair shoot-*\"")
	}
	return cmp.Or(oneOf(c, "cloudDelete", openstack.Kind(kind), cloudKinds), c.CheckReferences("cloudDelete", name), c.Allow("within", s.Within))
}

// Run implements Step.
func (s *CloudDelete) Run(ctx context.Context, e *env.Env) error {
	if err := e.Begin(ctx, "cloudDelete"); err != nil {
		return err
	}
	kind, name, _ := strings.Cut(e.Script.Kept.Expand(s.Resources), " ")
	cloud, glob := e.Servers.Cloud, match.StarsOnly(name)
	var found []openstack.Resource
	exists, err := e.Await(ctx, e.Timing.Scale(s.Within.Or(usualWithin)), func(*record.Record) bool {
		found = slices.DeleteFunc(cloud.Project.Resources(), func(r openstack.Resource) bool {
			return string(r.Kind) != kind || !match.Glob(glob, r.Name) && r.ID != name
		})
		return len(found) > 0
	})
	if err == nil && !exists {
		err = fmt.Errorf("the cloud has no %s %s", kind, name)
	}
	for _, resource := range found {
		e.Logf("step %d: the cloud's %s %s is deleted", e.Script.StepNumber, kind, cmp.Or(resource.Name, resource.ID))
		err = errors.Join(err, cloud.Delete(resource))
	}
	return err
}
