package openstack

import (
	"cmp"
	"net/http"
	"slices"
)

type floatingIP struct {
	common
	standard
	NoName    hidden   `json:"name,omitzero"`
	NetworkID string   `json:"floating_network_id"`
	Address   string   `json:"floating_ip_address"`
	Status    string   `json:"status"`
	PortID    nullable `json:"port_id"`
	Fixed     nullable `json:"fixed_ip_address"`
	RouterID  nullable `json:"router_id"`
	Port      fields   `json:"port_details"`
	DNSDomain string   `json:"dns_domain"`
	DNSName   string   `json:"dns_name"`
}

func (ip *floatingIP) admit(s *Server, p *Project) *reply {
	pool, ok := byID[*network](s, p, ip.NetworkID)
	if !ok {
		return notFound(KindNetwork, ip.NetworkID)
	} else if !pool.External {
		return unsatisfiable("floatingip", "Network %s is not a valid external network", pool.ID)
	}
	ip.Status, ip.Address = down, cmp.Or(ip.Address, s.externalAddress())
	return ip.connect(s, p)
}

// connect finds the router between the port and the external network.
func (ip *floatingIP) connect(s *Server, project *Project) *reply {
	if ip.PortID == "" {
		return nil
	}
	p, ok := owned[*port](s, project, string(ip.PortID))
	if !ok {
		return notFound(KindPort, string(ip.PortID))
	} else if len(p.FixedIPs) == 0 {
		return unsatisfiable("floatingip", "Cannot add floating IP to port %s that has no fixed IPv4 addresses", p.ID)
	}
	fixed := p.FixedIPs[max(slices.IndexFunc(p.FixedIPs, func(fixed fixedIP) bool { return fixed.Address == string(ip.Fixed) }), 0)]
	for _, link := range visible(s, project, func(link *port) bool { return link.DeviceOwner == routerInterface && link.on(fixed.SubnetID) }) {
		if rt, ok := owned[*router](s, project, link.DeviceID); ok && rt.Gateway != nil && rt.Gateway.NetworkID == ip.NetworkID {
			ip.Fixed, ip.RouterID = nullable(fixed.Address), nullable(rt.ID)
			return nil
		}
	}
	return neutronErrorf(http.StatusNotFound, "ExternalGatewayForFloatingIPNotFound",
		"External network %s is not reachable from subnet %s.  Therefore, cannot associate Port %s with a Floating IP.", ip.NetworkID, fixed.SubnetID, p.ID)
}

func (ip *floatingIP) refresh(s *Server) {
	if p, ok := owned[*port](s, ip.owner, string(ip.PortID)); ok {
		ip.Port = fieldsOf(p).only([]string{"name", "network_id", "mac_address", "admin_state_up", "status", "device_id", "device_owner"})
	} else {
		ip.PortID, ip.Fixed, ip.RouterID, ip.Port = "", "", "", nil
	}
}

func (*floatingIP) release(*Server) *reply { return nil }
