package openstack

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
)

const (
	active = "ACTIVE"
	// externalRange is set aside for benchmarks (RFC 2544), so it is nobody's real address.
	externalRange = "198.18.0.0/15"
)

type network struct {
	common
	Status       string   `json:"status"`
	External     bool     `json:"router:external"`
	AdminStateUp *bool    `json:"admin_state_up"`
	Shared       bool     `json:"shared"`
	Subnets      []string `json:"subnets"`
	MTU          int      `json:"mtu"`
}

// AddExternalNetwork adds a floating pool that every project sees, with one subnet.
func (s *Server) AddExternalNetwork(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pool := &network{common: common{Name: name}, Status: active, External: true, AdminStateUp: new(true), MTU: 1500}
	s.store(nil, KindNetwork, pool)
	s.store(nil, KindSubnet, &subnet{
		common: common{Name: name + "-subnet"}, NetworkID: pool.ID, CIDR: externalRange, IPVersion: 4, DNS: []string{},
		GatewayIP: netip.MustParsePrefix(externalRange).Addr().Next().String(),
	})
}

func (n *network) admit(*Server, *Project) *reply {
	if n.External {
		return new(neutronRefusal(http.StatusForbidden, "create_network:router:external"))
	}
	n.Status, n.AdminStateUp, n.MTU = active, cmp.Or(n.AdminStateUp, new(true)), cmp.Or(n.MTU, 1500)
	return nil
}

func (n *network) refresh(s *Server) {
	n.Subnets = []string{}
	for _, sub := range visible(s, n.owner, func(sub *subnet) bool { return sub.NetworkID == n.ID }) {
		n.Subnets = append(n.Subnets, sub.ID)
	}
}

func (n *network) release(s *Server) *reply {
	if _, used := first(s, n.owner, func(p *port) bool { return p.NetworkID == n.ID }); used {
		return conflict("NetworkInUse",
			"Unable to complete operation on network %s. There are one or more ports still in use on the network.", n.ID)
	}
	remove(s, func(sub *subnet) bool { return sub.NetworkID == n.ID })
	return nil
}

type subnet struct {
	common
	NetworkID string   `json:"network_id"`
	CIDR      string   `json:"cidr"`
	IPVersion int      `json:"ip_version"`
	GatewayIP string   `json:"gateway_ip"`
	DNS       []string `json:"dns_nameservers"`
}

func (sub *subnet) admit(s *Server, p *Project) *reply {
	if _, ok := owned[*network](s, p, sub.NetworkID); !ok {
		return notFound(KindNetwork, sub.NetworkID)
	}
	prefix, err := netip.ParsePrefix(sub.CIDR)
	if err != nil {
		return badRequest("Invalid input for cidr. Reason: '%s' is not a valid IP subnet.", sub.CIDR)
	}
	if _, clash := first(s, p, func(other *subnet) bool {
		taken, err := netip.ParsePrefix(other.CIDR)
		return err == nil && other != sub && other.NetworkID == sub.NetworkID && taken.Overlaps(prefix)
	}); clash {
		return new(neutronError(http.StatusBadRequest, "InvalidInput", fmt.Sprintf("Invalid input for operation: "+
			"Requested subnet with cidr: %s for network: %s overlaps with another subnet.", sub.CIDR, sub.NetworkID)))
	}
	sub.GatewayIP = cmp.Or(sub.GatewayIP, prefix.Masked().Addr().Next().String())
	sub.DNS = append([]string{}, sub.DNS...)
	return nil
}

func (*subnet) refresh(*Server) {}

func (sub *subnet) release(s *Server) *reply {
	if _, used := first(s, sub.owner, func(p *port) bool { return p.on(sub.ID) }); used {
		return conflict("SubnetInUse",
			"Unable to complete operation on subnet %s: One or more ports have an IP allocation from this subnet.", sub.ID)
	}
	return nil
}

type fixedIP struct {
	SubnetID string `json:"subnet_id"`
	Address  string `json:"ip_address"`
}

type port struct {
	common
	NetworkID   string    `json:"network_id"`
	Status      string    `json:"status"`
	DeviceID    string    `json:"device_id"`
	DeviceOwner string    `json:"device_owner"`
	FixedIPs    []fixedIP `json:"fixed_ips"`
}

// AddPort plugs something into one of the project's networks, such as a server that someone forgot. Neutron refuses
// to delete the network until unplug is called.
func (p *Project) AddPort(networkID string) (unplug func(), err error) {
	s := p.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := owned[*network](s, p, networkID); !ok {
		return nil, fmt.Errorf("adding a port: project %q has no network with the id %q", p.name, networkID)
	}
	plug := &port{NetworkID: networkID, Status: active, DeviceID: newID(), DeviceOwner: "compute:nova", FixedIPs: []fixedIP{}}
	s.store(p, KindPort, plug)
	return func() {
		s.locked(func() { remove(s, func(other *port) bool { return other.ID == plug.ID }) })
	}, nil
}

func (p *port) on(subnetID string) bool {
	return slices.ContainsFunc(p.FixedIPs, func(ip fixedIP) bool { return ip.SubnetID == subnetID })
}

func (p *port) admit(s *Server, project *Project) *reply {
	if _, ok := owned[*network](s, project, p.NetworkID); !ok {
		return notFound(KindNetwork, p.NetworkID)
	}
	p.Status, p.FixedIPs = active, append([]fixedIP{}, p.FixedIPs...)
	return nil
}

func (*port) refresh(*Server) {}

func (p *port) release(*Server) *reply {
	if p.DeviceOwner == routerInterface {
		return conflict("ServicePortInUse",
			"Port %s cannot be deleted directly via the port API: has device owner %s.", p.ID, p.DeviceOwner)
	}
	return nil
}
