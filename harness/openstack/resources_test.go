package openstack_test

import (
	"testing"

	sdk "github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/keypairs"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/external"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/routers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/groups"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/rules"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/subnets"
	"github.com/gophercloud/gophercloud/v2/openstack/sharedfilesystems/v2/sharenetworks"
	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/harness/openstack"
)

// must is for calls that only set the scene.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestNeutronKeepsWhatIsInUse(t *testing.T) {
	r, ctx := newRig(t, openstack.Options{}), t.Context()
	c := r.neutron()
	network := must(networks.Create(ctx, c, networks.CreateOpts{Name: "a"}).Extract())
	pools := must(networks.ExtractNetworks(must(networks.List(c,
		external.ListOptsExt{ListOptsBuilder: networks.ListOpts{}, External: new(true)}).AllPages(ctx))))
	r.Expect(pools).To(ConsistOf(HaveField("Name", "public")))
	r.Expect(networks.Delete(ctx, c, pools[0].ID).Err).To(refusedWith(403, "rule:delete_network is disallowed"))

	wanted := subnets.CreateOpts{NetworkID: network.ID, CIDR: "10.0.0.0/24", IPVersion: 4}
	subnet := must(subnets.Create(ctx, c, wanted).Extract())
	r.Expect(subnets.Create(ctx, c, wanted).Err).To(refusedWith(400, "overlaps"))
	router := must(routers.Create(ctx, c, routers.CreateOpts{GatewayInfo: &routers.GatewayInfo{NetworkID: pools[0].ID}}).Extract())
	r.Expect(router.GatewayInfo.ExternalFixedIPs).To(ConsistOf(HaveField("IPAddress", "198.18.0.2")))
	r.Expect(routers.Update(ctx, c, router.ID, routers.UpdateOpts{Name: "b"}).Extract()).
		To(And(HaveField("Name", "b"), HaveField("GatewayInfo", router.GatewayInfo)))

	link := routers.AddInterfaceOpts{SubnetID: subnet.ID}
	portID := must(routers.AddInterface(ctx, c, router.ID, link).Extract()).PortID
	r.Expect(routers.AddInterface(ctx, c, router.ID, link).Err).To(refusedWith(400, "already has a port"))
	on := func(subnetID string) []ports.Port {
		return must(ports.ExtractPorts(must(ports.List(c, ports.ListOpts{FixedIPs: []ports.FixedIPOpts{{SubnetID: subnetID}}}).AllPages(ctx))))
	}
	r.Expect(on(subnet.ID)).To(ConsistOf(HaveField("ID", portID)))
	r.Expect(on("another")).To(BeEmpty())

	r.Expect(routers.Delete(ctx, c, router.ID).Err).To(refusedWith(409, "RouterInUse"))
	r.Expect(subnets.Delete(ctx, c, subnet.ID).Err).To(refusedWith(409, "SubnetInUse"))
	r.Expect(routers.RemoveInterface(ctx, c, router.ID, routers.RemoveInterfaceOpts{SubnetID: subnet.ID}).Err).To(Succeed())
	r.Expect(routers.Delete(ctx, c, router.ID).Err).To(Succeed())

	unplug := must(r.project.AddPort(network.ID))
	r.Expect(networks.Delete(ctx, c, network.ID).Err).To(refusedWith(409, "NetworkInUse"))
	unplug()
	r.Expect(networks.Delete(ctx, c, network.ID).Err).To(Succeed())
	r.Expect(networks.Delete(ctx, c, network.ID).Err).To(refusedWith(404, "NetworkNotFound"))
	r.Expect(r.project.AddPort(network.ID)).Error().To(MatchError(ContainSubstring("no network")))
	r.Expect(r.project.Resources()).To(BeEmpty())
}

func TestSecurityGroupsOwnTheirRules(t *testing.T) {
	r, ctx := newRig(t, openstack.Options{}), t.Context()
	c := r.neutron()
	group := must(groups.Create(ctx, c, groups.CreateOpts{Name: "a"}).Extract())
	rule := rules.CreateOpts{SecGroupID: group.ID, Direction: rules.DirIngress, EtherType: rules.EtherType4}
	r.Expect(rules.Create(ctx, c, rule).Err).To(Succeed())
	r.Expect(rules.Create(ctx, c, rule).Err).To(refusedWith(409, "SecurityGroupRuleExists"))
	r.Expect(groups.Get(ctx, c, group.ID).Extract()).To(HaveField("Rules", HaveLen(3)))
	r.Expect(groups.Delete(ctx, c, group.ID).Err).To(Succeed())
	r.Expect(r.project.Resources()).To(BeEmpty())
}

func TestProjectsHaveTheirOwnResourcesAndQuotas(t *testing.T) {
	r, ctx := newRig(t, openstack.Options{}), t.Context()
	r.cloud.AddProject("other").AddUser("bob", password)
	mine, theirs := r.neutron(), r.service(sdk.NewNetworkV2, as("bob", "other", password))
	r.project.SetQuota(openstack.KindNetwork, 1)

	network := must(networks.Create(ctx, mine, networks.CreateOpts{Name: "a"}).Extract())
	r.Expect(networks.Create(ctx, mine, networks.CreateOpts{}).Err).To(refusedWith(409, "Quota exceeded for resources: ['network']."))
	r.Expect(networks.Create(ctx, theirs, networks.CreateOpts{}).Err).To(Succeed())
	r.Expect(networks.Get(ctx, theirs, network.ID).Err).To(refusedWith(404, "NetworkNotFound"))
	r.Expect(r.project.Resources()).To(ConsistOf(openstack.Resource{Kind: openstack.KindNetwork, ID: network.ID, Name: "a"}))
}

func TestNovaOctaviaAndManila(t *testing.T) {
	r, ctx := newRig(t, openstack.Options{}), t.Context()
	alice := as("alice", "demo", password)

	nova := r.service(sdk.NewComputeV2, alice)
	key := keypairs.CreateOpts{Name: "a", PublicKey: "ssh-ed25519 AAAA"}
	r.Expect(keypairs.Get(ctx, nova, "a", nil).Err).To(refusedWith(404, "itemNotFound"))
	r.Expect(keypairs.Create(ctx, nova, key).Err).To(Succeed())
	r.Expect(keypairs.Create(ctx, nova, key).Err).To(refusedWith(409, "already exists"))
	r.Expect(keypairs.ExtractKeyPairs(must(keypairs.List(nova, nil).AllPages(ctx)))).To(ConsistOf(HaveField("PublicKey", key.PublicKey)))
	r.Expect(keypairs.Delete(ctx, nova, "a", nil).Err).To(Succeed())
	r.project.SetQuota(openstack.KindKeyPair, 0)
	r.Expect(keypairs.Create(ctx, nova, key).Err).To(refusedWith(403, "Quota exceeded, too many key pairs."))

	octavia := r.service(sdk.NewLoadBalancerV2, alice)
	r.Expect(loadbalancers.ExtractLoadBalancers(must(loadbalancers.List(octavia, nil).AllPages(ctx)))).To(BeEmpty())

	manila := r.service(sdk.NewSharedFileSystemV2, alice)
	share := must(sharenetworks.Create(ctx, manila, sharenetworks.CreateOpts{Name: "a"}).Extract())
	r.Expect(sharenetworks.ExtractShareNetworks(must(sharenetworks.ListDetail(manila, sharenetworks.ListOpts{Name: "a"}).AllPages(ctx)))).
		To(ConsistOf(HaveField("ID", share.ID)))
	r.Expect(sharenetworks.Delete(ctx, manila, share.ID).Err).To(Succeed())
	r.Expect(r.project.Resources()).To(BeEmpty())
}
