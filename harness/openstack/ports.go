package openstack

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// dhcpAgent owns the ports that go with their subnet or network.
const dhcpAgent = "network:dhcp"

type fixedIP struct {
	SubnetID string `json:"subnet_id"`
	Address  string `json:"ip_address"`
}

type addressPair struct {
	Address string `json:"ip_address"`
	MAC     string `json:"mac_address"`
}

type port struct {
	common
	standard
	NetworkID      string            `json:"network_id"`
	Status         string            `json:"status"`
	DeviceID       string            `json:"device_id"`
	DeviceOwner    string            `json:"device_owner"`
	FixedIPs       []fixedIP         `json:"fixed_ips"`
	MAC            string            `json:"mac_address"`
	AdminStateUp   *bool             `json:"admin_state_up"`
	PortSecurity   *bool             `json:"port_security_enabled"`
	SecurityGroups []string          `json:"security_groups"`
	AddressPairs   []addressPair     `json:"allowed_address_pairs"`
	VNICType       string            `json:"binding:vnic_type"`
	DNSName        string            `json:"dns_name"`
	HostNames      []hostName        `json:"dns_assignment"`
	DHCPOptions    []json.RawMessage `json:"extra_dhcp_opts"`
}

type hostName struct {
	Address string `json:"ip_address"`
	Host    string `json:"hostname"`
	FQDN    string `json:"fqdn"`
}

// AddPort plugs something into one of the project's networks, such as a server that someone forgot. It has an address, so Neutron
// refuses to delete the network, and its first subnet, until unplug is called.
func (p *Project) AddPort(networkID string) (unplug func(), err error) {
	s := p.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := owned[*network](s, p, networkID); !ok {
		return nil, fmt.Errorf("adding a port: project %q has no network with the id %q", p.name, networkID)
	}
	plug := &port{NetworkID: networkID, DeviceID: newID(), DeviceOwner: "compute:nova", SecurityGroups: []string{}}
	s.store(p, KindPort, plug)
	if plug.admit(s, p) != nil {
		s.items = s.items[:len(s.items)-1]
		return nil, fmt.Errorf("adding a port: the network %q has no address left", networkID)
	}
	plug.Status = active
	return func() {
		s.locked(func() { remove(s, func(other *port) bool { return other.ID == plug.ID }) })
	}, nil
}

func (p *port) on(subnetID string) bool {
	return slices.ContainsFunc(p.FixedIPs, func(ip fixedIP) bool { return ip.SubnetID == subnetID })
}

func (p *port) admit(s *Server, project *Project) *reply {
	n, ok := owned[*network](s, project, p.NetworkID)
	if !ok {
		return notFound(KindNetwork, p.NetworkID)
	}
	p.Status, p.PortSecurity = down, cmp.Or(p.PortSecurity, n.PortSecurity) // nothing is plugged in
	if strings.HasPrefix(p.DeviceOwner, "network:") {
		p.PortSecurity = new(false)
	} else if p.SecurityGroups == nil && *p.PortSecurity {
		p.SecurityGroups = []string{s.addDefaultGroup(project).ID}
	}
	if p.FixedIPs == nil { // an empty list asks for none
		has := map[int]bool{}
		for _, sub := range visible(s, project, func(sub *subnet) bool { return sub.NetworkID == n.ID }) {
			if sub.usesSLAAC() || !has[sub.IPVersion] {
				p.FixedIPs, has[sub.IPVersion] = append(p.FixedIPs, fixedIP{SubnetID: sub.ID}), has[sub.IPVersion] || !sub.usesSLAAC()
			}
		}
	}
	p.refresh(s)
	for i := range p.FixedIPs {
		if refusal := p.allocate(s, &p.FixedIPs[i]); refusal != nil {
			return refusal
		}
	}
	return p.connect(s, project)
}

// connect checks the groups that the port is in.
func (p *port) connect(s *Server, project *Project) *reply {
	for _, id := range p.SecurityGroups {
		if _, ok := owned[*securityGroup](s, project, id); !ok {
			return notFound(KindSecurityGroup, id)
		}
	}
	if len(p.SecurityGroups) > 0 && p.PortSecurity != nil && !*p.PortSecurity {
		return conflict("PortSecurityPortHasSecurityGroup",
			"Port has security group associated. Cannot disable port security or IP address until security group is removed.")
	}
	return nil
}

// allocate fills in the subnet of an address, or the first free address of a subnet.
func (p *port) allocate(s *Server, ip *fixedIP) *reply {
	wanted, _ := netip.ParseAddr(ip.Address)
	sub, ok := first(s, p.owner, func(sub *subnet) bool {
		return sub.NetworkID == p.NetworkID && cmp.Or(ip.SubnetID, sub.ID) == sub.ID && (ip.Address == "" || sub.prefix().Contains(wanted))
	})
	switch _, exists := byID[*subnet](s, p.owner, ip.SubnetID); {
	case !ok && ip.SubnetID == "":
		return invalid("InvalidIpForNetwork", "IP address %s is not a valid IP for any of the subnets on the specified network.", ip.Address)
	case !ok && !exists:
		return notFound(KindSubnet, ip.SubnetID)
	case !ok:
		return invalid("InvalidIpForSubnet", "IP address %s is not a valid IP for the specified subnet.", ip.Address)
	}
	if mac, _ := net.ParseMAC(p.MAC); sub.usesSLAAC() && ip.Address == "" && len(mac) == 6 { // EUI-64
		address := sub.prefix().Addr().As16()
		copy(address[8:], []byte{mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]})
		ip.Address = netip.AddrFrom16(address).String()
	}
	taken := map[string]bool{}
	for _, other := range visible(s, p.owner, func(other *port) bool { return other.NetworkID == p.NetworkID }) {
		for i := range other.FixedIPs {
			taken[other.FixedIPs[i].Address] = taken[other.FixedIPs[i].Address] || &other.FixedIPs[i] != ip
		}
	}
	ip.SubnetID = sub.ID
	if ip.Address != "" && taken[ip.Address] {
		return conflict("IpAddressAlreadyAllocated", "IP address %s already allocated in subnet %s", ip.Address, sub.ID)
	}
	for _, pool := range sub.Pools {
		for next := pool.Start; ip.Address == "" && next.IsValid() && !pool.End.Less(next); next = next.Next() {
			if !taken[next.String()] {
				ip.Address = next.String()
			}
		}
	}
	if ip.Address == "" {
		return conflict("IpAddressGenerationFailure", "No more IP addresses available on network %s.", p.NetworkID)
	}
	return nil
}

func (p *port) refresh(*Server) {
	if p.MAC == "" {
		mac := net.HardwareAddr{0xfa, 0x16, 0x3e, 0, 0, 0} // Neutron's own prefix
		_, _ = rand.Read(mac[3:])
		p.MAC = mac.String()
	}
	p.AdminStateUp, p.PortSecurity, p.VNICType = cmp.Or(p.AdminStateUp, new(true)), cmp.Or(p.PortSecurity, new(false)), cmp.Or(p.VNICType, "normal")
	p.FixedIPs, p.SecurityGroups, p.AddressPairs = nonNil(p.FixedIPs), nonNil(p.SecurityGroups), nonNil(p.AddressPairs)
	p.HostNames, p.DHCPOptions = []hostName{}, nonNil(p.DHCPOptions)
	for _, ip := range p.FixedIPs {
		host := cmp.Or(p.DNSName, "host-"+strings.NewReplacer(".", "-", ":", "-").Replace(ip.Address))
		p.HostNames = append(p.HostNames, hostName{ip.Address, host, host + ".openstacklocal."})
	}
	for i := range p.AddressPairs {
		p.AddressPairs[i].MAC = cmp.Or(p.AddressPairs[i].MAC, p.MAC)
	}
}

func (p *port) release(s *Server) *reply {
	if t, used := first(s, p.owner, func(t *trunk) bool { return t.PortID == p.ID }); used {
		return conflict("PortInUseAsTrunkParent", "Port %s is currently a parent port for trunk %s.", p.ID, t.ID)
	} else if t, used := first(s, p.owner, func(t *trunk) bool { return t.has(p.ID) }); used {
		return conflict("PortInUseAsSubPort", "Port %s is currently a subport for trunk %s.", p.ID, t.ID)
	}
	if p.DeviceOwner == routerInterface {
		return conflict("ServicePortInUse",
			"Port %s cannot be deleted directly via the port API: has device owner %s.", p.ID, p.DeviceOwner)
	}
	return nil
}

func idsOf(ports []*port) string {
	var ids []string
	for _, p := range ports {
		ids = append(ids, p.ID)
	}
	return strings.Join(ids, ",")
}
