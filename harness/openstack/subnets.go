package openstack

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
)

type subnet struct {
	common
	standard
	NetworkID    string         `json:"network_id"`
	CIDR         string         `json:"cidr"`
	IPVersion    int            `json:"ip_version"`
	GatewayIP    gatewayIP      `json:"gateway_ip"`
	DNS          []string       `json:"dns_nameservers"`
	DHCP         *bool          `json:"enable_dhcp"`
	Pools        []addressRange `json:"allocation_pools"`
	HostRoutes   []staticRoute  `json:"host_routes"`
	AddressMode  nullable       `json:"ipv6_address_mode"`
	RAMode       nullable       `json:"ipv6_ra_mode"`
	PoolID       nullable       `json:"subnetpool_id"`
	ServiceTypes []string       `json:"service_types"`
	// Bits is the prefix length that a request asks of a subnet pool. Replies leave it out.
	Bits int `json:"prefixlen,omitempty"`
}

type addressRange struct {
	Start netip.Addr `json:"start"`
	End   netip.Addr `json:"end"`
}

// gatewayIP tells a gateway that is not mentioned, and is then the first address, from one that is null.
type gatewayIP struct {
	mentioned bool
	address   string
}

func (g *gatewayIP) UnmarshalJSON(data []byte) error {
	*g = gatewayIP{mentioned: true}
	return json.Unmarshal(data, &g.address)
}

func (g gatewayIP) MarshalJSON() ([]byte, error) {
	return nullable(g.address).MarshalJSON()
}

func (sub *subnet) prefix() netip.Prefix {
	prefix, _ := netip.ParsePrefix(sub.CIDR) // admit has checked it
	return prefix.Masked()
}

func lastOf(prefix netip.Prefix) netip.Addr {
	bytes := prefix.Addr().AsSlice()
	for bit := prefix.Bits(); bit < 8*len(bytes); bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return last
}

// usesSLAAC reports whether ports derive their addresses in this subnet from their MAC addresses.
func (sub *subnet) usesSLAAC() bool {
	return sub.AddressMode == "slaac" || sub.AddressMode == "dhcpv6-stateless"
}

// hosts returns the subnet's addresses but for its first, its gateway's and, in IPv4, its last.
func (sub *subnet) hosts() (pools []addressRange) {
	prefix := sub.prefix()
	last := lastOf(prefix)
	if last.Is4() {
		last = last.Prev()
	}
	pools = []addressRange{{prefix.Addr().Next(), last}}
	if gateway, _ := netip.ParseAddr(sub.GatewayIP.address); prefix.Contains(gateway) {
		pools = []addressRange{{prefix.Addr().Next(), gateway.Prev()}, {gateway.Next(), last}}
	}
	return slices.DeleteFunc(pools, func(r addressRange) bool { return r.End.Less(r.Start) })
}

func (sub *subnet) admit(s *Server, p *Project) *reply {
	if _, ok := owned[*network](s, p, sub.NetworkID); !ok {
		return notFound(KindNetwork, sub.NetworkID)
	}
	if sub.PoolID != "" && sub.CIDR == "" {
		if refusal := sub.drawFromPool(s); refusal != nil {
			return refusal
		}
	}
	prefix, err := netip.ParsePrefix(sub.CIDR)
	sub.Bits = 0
	if err != nil && !strings.Contains(sub.CIDR, "/") {
		return invalidInput("%s is not in a CIDR format", sub.CIDR)
	} else if err != nil {
		return badRequest("Invalid input for cidr. Reason: '%s' is not a valid IP subnet.", sub.CIDR)
	} else if ipVersion(prefix) != sub.IPVersion {
		return invalidInput("cidr '%s' does not match the ip_version '%d'", sub.CIDR, sub.IPVersion)
	}
	if _, clash := first(s, p, func(other *subnet) bool {
		taken, err := netip.ParsePrefix(other.CIDR)
		return err == nil && other != sub && other.NetworkID == sub.NetworkID && taken.Overlaps(prefix)
	}); clash {
		return invalidInput("Requested subnet with cidr: %s for network: %s overlaps with another subnet", sub.CIDR, sub.NetworkID)
	}
	if first := prefix.Masked().Addr(); !sub.GatewayIP.mentioned && first.Is6() && sub.PoolID == "" {
		sub.GatewayIP.address = first.String()
	} else if !sub.GatewayIP.mentioned {
		sub.GatewayIP.address = first.Next().String()
	}
	return nil
}

func ipVersion(prefix netip.Prefix) int {
	if prefix.Addr().Is4() {
		return 4
	}
	return 6
}

func (sub *subnet) refresh(*Server) {
	sub.ServiceTypes = nonNil(sub.ServiceTypes)
	sub.DNS, sub.HostRoutes, sub.DHCP = nonNil(sub.DNS), nonNil(sub.HostRoutes), cmp.Or(sub.DHCP, new(true))
	if sub.Pools == nil {
		sub.Pools = sub.hosts()
	}
}

// release refuses while a port has an address in the subnet, except for DHCP and SLAAC addresses, which it removes.
func (sub *subnet) release(s *Server) *reply {
	ports := visible(s, sub.owner, func(p *port) bool { return p.on(sub.ID) })
	if slices.ContainsFunc(ports, func(p *port) bool {
		return p.DeviceOwner == routerInterface || p.DeviceOwner != dhcpAgent && !sub.usesSLAAC()
	}) {
		return conflict("SubnetInUse",
			"Unable to complete operation on subnet %s: One or more ports have an IP allocation from this subnet.", sub.ID)
	}
	for _, p := range ports {
		p.FixedIPs = slices.DeleteFunc(p.FixedIPs, func(ip fixedIP) bool { return ip.SubnetID == sub.ID })
	}
	return nil
}
