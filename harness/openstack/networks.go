package openstack

import (
	"cmp"
	"net/http"
	"net/netip"
)

const (
	active = "ACTIVE"
	down   = "DOWN"
	// externalRange is set aside for benchmarks (RFC 2544), so it is nobody's real address.
	externalRange = "198.18.0.0/15"
)

type network struct {
	common
	standard
	Status       string   `json:"status"`
	External     bool     `json:"router:external"`
	AdminStateUp *bool    `json:"admin_state_up"`
	Shared       bool     `json:"shared"`
	Subnets      []string `json:"subnets"`
	MTU          int      `json:"mtu"`
	PortSecurity *bool    `json:"port_security_enabled"`
	DNSDomain    string   `json:"dns_domain"`
	IPv4Scope    nullable `json:"ipv4_address_scope"`
	IPv6Scope    nullable `json:"ipv6_address_scope"`
	zones
}

// zones holds a resource's availability zones. The fake has none.
type zones struct {
	Hints []string  `json:"availability_zone_hints"`
	Zones [0]string `json:"availability_zones"`
}

// AddExternalNetwork adds a floating pool that every project sees, with one subnet. The network is shared, because
// projects would not see its subnet otherwise.
func (s *Server) AddExternalNetwork(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pool := &network{common: common{Name: name}, Status: active, External: true, Shared: true, AdminStateUp: new(true), MTU: 1500}
	s.store(nil, KindNetwork, pool)
	s.store(nil, KindSubnet, &subnet{
		common: common{Name: name + "-subnet"}, NetworkID: pool.ID, CIDR: externalRange, IPVersion: 4, DNS: []string{},
		GatewayIP: gatewayIP{address: netip.MustParsePrefix(externalRange).Addr().Next().String()},
	})
}

func (n *network) admit(*Server, *Project) *reply {
	for field, set := range map[string]bool{"router:external": n.External, "shared": n.Shared} {
		if set {
			return neutronErrorf(http.StatusForbidden, "PolicyNotAuthorized", "(rule:create_network and rule:create_network:%s) is disallowed by policy", field)
		}
	}
	n.Status, n.AdminStateUp, n.MTU = active, cmp.Or(n.AdminStateUp, new(true)), cmp.Or(n.MTU, 1500)
	return nil
}

func (n *network) refresh(s *Server) {
	n.Subnets, n.PortSecurity, n.Hints = []string{}, cmp.Or(n.PortSecurity, new(true)), nonNil(n.Hints)
	for _, sub := range visible(s, n.owner, func(sub *subnet) bool { return sub.NetworkID == n.ID }) {
		n.Subnets = append(n.Subnets, sub.ID)
	}
}

func (n *network) release(s *Server) *reply {
	if used := visible(s, n.owner, func(p *port) bool { return p.NetworkID == n.ID && p.DeviceOwner != dhcpAgent }); len(used) > 0 {
		return conflict("NetworkInUse",
			"Unable to complete operation on network %s. There are one or more ports still in use on the network, id for these ports is: %s.", n.ID, idsOf(used))
	}
	remove(s, func(p *port) bool { return p.NetworkID == n.ID })
	remove(s, func(sub *subnet) bool { return sub.NetworkID == n.ID })
	return nil
}
