package openstack_test

import (
	"testing"

	sdk "github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/keypairs"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/attributestags"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/external"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/routers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/groups"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/rules"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/subnets"
	"github.com/gophercloud/gophercloud/v2/openstack/sharedfilesystems/v2/sharenetworks"
	"github.com/gophercloud/gophercloud/v2/openstack/utils"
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
	r.Expect(subnets.Delete(ctx, c, subnet.ID).Err).To(refusedWith(409, "SubnetInUse"))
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

func TestMicroversionsDecideWhatAClientGets(t *testing.T) {
	r, ctx := newRig(t, openstack.Options{}), t.Context()
	alice := as("alice", "demo", password)
	nova, manila := r.service(sdk.NewComputeV2, alice), r.service(sdk.NewSharedFileSystemV2, alice)
	r.Expect(utils.GetSupportedMicroversions(ctx, nova)).To(Equal(utils.SupportedMicroversions{MinMajor: 2, MinMinor: 1, MaxMajor: 2, MaxMinor: 93}))
	r.Expect(utils.GetSupportedMicroversions(ctx, manila)).To(Equal(utils.SupportedMicroversions{MinMajor: 2, MaxMajor: 2, MaxMinor: 73}))

	r.Expect(keypairs.Create(ctx, nova, keypairs.CreateOpts{Name: "a", PublicKey: "ssh-ed25519 YQ=="}).Extract()).To(
		And(HaveField("Type", ""), HaveField("Fingerprint", "0c:c1:75:b9:c0:f1:b6:a8:31:c3:99:e2:69:77:26:61")))
	nova.Microversion = "2.2"
	got := keypairs.Get(ctx, nova, "a", nil)
	r.Expect(got.Extract()).To(HaveField("Type", "ssh"))
	r.Expect(got.Header.Get("OpenStack-API-Version")).To(Equal("compute 2.2"))
	for version, status := range map[string]int{"2.94": 406, "3.1": 406, "two": 400} {
		nova.Microversion = version
		r.Expect(keypairs.Get(ctx, nova, "a", nil).Err).To(refusedWith(status, version))
	}

	share := must(sharenetworks.Create(ctx, manila, sharenetworks.CreateOpts{NeutronNetID: "n"}).Extract())
	r.Expect(share.NeutronNetID).To(Equal("n"))
	manila.Microversion = "2.51"
	later := sharenetworks.Get(ctx, manila, share.ID)
	r.Expect(later.Extract()).To(HaveField("NeutronNetID", ""))
	r.Expect(later.PrettyPrintJSON()).To(MatchRegexp(`(?s)share_network_subnets.*"neutron_net_id": "n"`))
}

func TestAClientFollowsPagesToTheEnd(t *testing.T) {
	r, ctx := newRig(t, openstack.Options{}), t.Context()
	c := r.neutron()
	for range 5 {
		must(networks.Create(ctx, c, networks.CreateOpts{Name: "a"}).Extract())
	}
	r.Expect(networks.ExtractNetworks(must(networks.List(c, networks.ListOpts{Name: "a", Limit: 2}).AllPages(ctx)))).To(HaveLen(5))
}

func TestPortsGetAddressesAndHoldTheirGroups(t *testing.T) {
	r, ctx := newRig(t, openstack.Options{}), t.Context()
	c := r.neutron()
	network := must(networks.Create(ctx, c, networks.CreateOpts{}).Extract())
	subnet := must(subnets.Create(ctx, c, subnets.CreateOpts{NetworkID: network.ID, CIDR: "10.0.0.0/29", IPVersion: 4, GatewayIP: new("10.0.0.4")}).Extract())
	r.Expect(subnet.AllocationPools).To(Equal([]subnets.AllocationPool{{Start: "10.0.0.1", End: "10.0.0.3"}, {Start: "10.0.0.5", End: "10.0.0.6"}}))
	r.Expect(subnets.Create(ctx, c, subnets.CreateOpts{NetworkID: network.ID, CIDR: "10.0.1.0/30", IPVersion: 4, GatewayIP: new("")}).Extract()).
		To(And(HaveField("GatewayIP", ""), HaveField("EnableDHCP", true)))
	group := must(groups.Create(ctx, c, groups.CreateOpts{Name: "a"}).Extract())
	plug := func(address string) ports.CreateResult {
		return ports.Create(ctx, c, ports.CreateOpts{
			NetworkID: network.ID, FixedIPs: []ports.IP{{SubnetID: subnet.ID, IPAddress: address}}, SecurityGroups: &[]string{group.ID},
		})
	}
	r.Expect(plug("10.0.0.2").Extract()).To(And(HaveField("MACAddress", HavePrefix("fa:16:3e:")), HaveField("AdminStateUp", true)))
	r.Expect(plug("10.0.0.2").Err).To(refusedWith(409, "IpAddressAlreadyAllocated"))
	r.Expect(plug("10.9.9.9").Err).To(refusedWith(400, "10.9.9.9"))
	for _, address := range []string{"10.0.0.1", "10.0.0.3", "10.0.0.5", "10.0.0.6"} {
		r.Expect(plug("").Extract()).To(HaveField("FixedIPs", ConsistOf(HaveField("IPAddress", address))))
	}
	r.Expect(plug("").Err).To(refusedWith(409, "IpAddressGenerationFailure"))
	r.Expect(groups.Delete(ctx, c, group.ID).Err).To(refusedWith(409, "SecurityGroupInUse"))
}

func TestTagsRevisionsAndBulkCreates(t *testing.T) {
	r, ctx := newRig(t, openstack.Options{}), t.Context()
	c := r.neutron()
	group := must(groups.Create(ctx, c, groups.CreateOpts{Name: "a"}).Extract())
	r.Expect(attributestags.ReplaceAll(ctx, c, "security-groups", group.ID, attributestags.ReplaceAllOpts{Tags: []string{"b", "a"}}).Extract()).To(Equal([]string{"a", "b"}))
	for want, filters := range [][]groups.ListOpts{
		{{Tags: "a,c"}, {TagsAny: "c"}, {NotTags: "a,b"}, {NotTagsAny: "a,c"}}, {{Tags: "a,b"}, {TagsAny: "a,c"}, {NotTags: "a,c"}, {NotTagsAny: "c"}},
	} {
		for _, filter := range filters {
			filter.Name = "a"
			r.Expect(groups.ExtractGroups(must(groups.List(c, filter).AllPages(ctx)))).To(HaveLen(want), "%+v", filter)
		}
	}
	r.Expect(groups.Update(ctx, c, group.ID, groups.UpdateOpts{Name: "b", RevisionNumber: &group.RevisionNumber}).Err).To(refusedWith(412, "RevisionNumberConstraintFailed"))
	r.Expect(groups.Update(ctx, c, group.ID, groups.UpdateOpts{Name: "b", RevisionNumber: new(2)}).Extract()).To(HaveField("RevisionNumber", 3))

	rule := rules.CreateOpts{SecGroupID: group.ID, Direction: rules.DirIngress, EtherType: rules.EtherType4}
	r.Expect(rules.CreateBulk(ctx, c, []rules.CreateOpts{rule, rule}).Err).To(refusedWith(409, "SecurityGroupRuleExists"))
	r.Expect(rules.CreateBulk(ctx, c, []rules.CreateOpts{rule}).Extract()).To(HaveLen(1), "the refused list has left nothing")
}

func TestAnotherUserDeletesWhatIsNotInUse(t *testing.T) {
	r, ctx := newRig(t, openstack.Options{}), t.Context()
	c := r.neutron()
	id := must(networks.Create(ctx, c, networks.CreateOpts{Name: "a"}).Extract()).ID
	must(subnets.Create(ctx, c, subnets.CreateOpts{NetworkID: id, CIDR: "10.0.0.0/24", IPVersion: 4}).Extract())
	must(r.project.AddPort(id))
	must(keypairs.Create(ctx, r.service(sdk.NewComputeV2, as("alice", "demo", password)), keypairs.CreateOpts{Name: "a", PublicKey: "ssh-ed25519 AAAA"}).Extract())
	all, calls := r.project.Resources(), r.cloud.Calls()
	r.Expect(all).To(HaveLen(4))
	network, port, key := all[0], all[2], all[3]
	fault := must(r.cloud.Inject(openstack.Fault{Effect: openstack.Refuse(503)}))

	r.Expect(r.project.Delete(network)).To(MatchError(ContainSubstring("ports still in use on the network")))
	r.Expect(r.cloud.AddProject("other").Delete(port)).To(MatchError(ContainSubstring(`project "other" has no such resource`)))
	r.Expect(r.project.Delete(openstack.Resource{Kind: openstack.KindRouter, ID: port.ID})).To(MatchError(ContainSubstring("no such resource")))
	r.Expect(r.project.Resources()).To(Equal(all))

	r.Expect(r.project.Delete(port)).To(Succeed())
	r.Expect(r.project.Delete(network)).To(Succeed())
	r.Expect(r.project.Resources()).To(ConsistOf(key), "the subnet goes with its network")
	r.Expect(r.project.Delete(key)).To(Succeed())
	r.Expect(r.project.Delete(key)).To(MatchError(ContainSubstring("no such resource")))
	r.Expect(r.cloud.Calls()).To(Equal(calls))
	r.Expect(fault.Fired()).To(BeZero())

	fault.Lift()
	r.Expect(networks.Get(ctx, c, id).Err).To(refusedWith(404, "NetworkNotFound"))
}

func TestAFieldOfAnotherExtensionIsShownAsItWasSet(t *testing.T) {
	r, ctx := newRig(t, openstack.Options{}), t.Context()
	c := r.neutron()
	id := must(networks.Create(ctx, c, networks.CreateOpts{AvailabilityZoneHints: []string{"a"}}).Extract()).ID
	status, reply := r.send(c.Token(), "PUT", "/networking/v2.0/networks/"+id, `{"network": {"qos_policy_id": "gold"}}`)
	r.Expect(status).To(Equal(200), reply)
	r.Expect(networks.Get(ctx, c, id).Body).To(HaveKeyWithValue("network", And(
		HaveKeyWithValue("availability_zone_hints", ConsistOf("a")), HaveKeyWithValue("qos_policy_id", "gold"))))
}
