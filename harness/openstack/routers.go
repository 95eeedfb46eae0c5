package openstack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
)

const routerInterface = "network:router_interface"

type gateway struct {
	NetworkID  string    `json:"network_id"`
	EnableSNAT *bool     `json:"enable_snat"`
	FixedIPs   []fixedIP `json:"external_fixed_ips"`
}

type staticRoute struct {
	Destination string `json:"destination"`
	NextHop     string `json:"nexthop"`
}

type router struct {
	common
	standard
	Status       string        `json:"status"`
	AdminStateUp *bool         `json:"admin_state_up"`
	Gateway      *gateway      `json:"external_gateway_info"`
	Routes       []staticRoute `json:"routes"`
	Flavor       nullable      `json:"flavor_id"`
	zones
}

func (rt *router) admit(s *Server, p *Project) *reply {
	rt.Status, rt.AdminStateUp = active, cmp.Or(rt.AdminStateUp, new(true))
	return rt.connect(s, p)
}

// connect gives the router an address in its external network, unless it has one there.
func (rt *router) connect(s *Server, p *Project) *reply {
	g := rt.Gateway
	if g == nil || g.NetworkID == "" {
		rt.Gateway = nil
		return nil
	}
	pool, ok := byID[*network](s, p, g.NetworkID)
	if !ok {
		return notFound(KindNetwork, g.NetworkID)
	}
	if !pool.External {
		return unsatisfiable("router", "Network %s is not an external network", pool.ID)
	}
	g.EnableSNAT = cmp.Or(g.EnableSNAT, new(true))
	pool.refresh(s)
	if len(g.FixedIPs) == 0 || g.FixedIPs[0].Address == "" || g.FixedIPs[0].SubnetID != pool.Subnets[0] {
		g.FixedIPs = []fixedIP{{pool.Subnets[0], s.externalAddress()}}
	}
	return nil
}

func (s *Server) externalAddress() string {
	s.gateways++
	host := s.gateways + 1 // the first address is the pool's own gateway
	return netip.AddrFrom4([4]byte{198, 18, byte(host >> 8), byte(host)}).String()
}

func (rt *router) refresh(*Server) { rt.Routes, rt.Hints = nonNil(rt.Routes), nonNil(rt.Hints) }

func (rt *router) release(s *Server) *reply {
	if used := visible(s, rt.owner, func(p *port) bool { return p.DeviceID == rt.ID }); len(used) > 0 {
		return conflict("RouterInUse", "Router %s has ports still attached: %s", rt.ID, idsOf(used))
	}
	return nil
}

// attachment is both the request to add or remove a router's interface, and the reply.
type attachment struct {
	ID        string   `json:"id"`
	SubnetID  string   `json:"subnet_id"`
	SubnetIDs []string `json:"subnet_ids"`
	PortID    string   `json:"port_id"`
	NetworkID string   `json:"network_id"`
	TenantID  string   `json:"tenant_id"`
}

func attached(p *port) reply {
	subnetID := p.FixedIPs[0].SubnetID
	return encoded(http.StatusOK, attachment{p.DeviceID, subnetID, []string{subnetID}, p.ID, p.NetworkID, p.TenantID})
}

func (s *Server) attachmentIn(r *request) (want attachment, refusal *reply) {
	if _, ok := owned[*router](s, r.project, r.id); !ok {
		return want, notFound(KindRouter, r.id)
	}
	if json.Unmarshal(r.body, &want) != nil || want.SubnetID == "" && want.PortID == "" {
		return want, unsatisfiable("router", "Either subnet_id or port_id must be specified")
	}
	return want, nil
}

func (s *Server) addRouterInterface(r *request) reply {
	want, refusal := s.attachmentIn(r)
	if refusal != nil {
		return *refusal
	}
	if want.PortID != "" {
		return s.attachPort(r, want.PortID)
	}
	sub, ok := owned[*subnet](s, r.project, want.SubnetID)
	if !ok {
		return *notFound(KindSubnet, want.SubnetID)
	}
	if sub.GatewayIP.address == "" {
		return *unsatisfiable("router", "Subnet for router interface must have a gateway IP")
	}
	if taken, ok := first(s, r.project, func(p *port) bool { return p.DeviceOwner == routerInterface && p.on(sub.ID) }); ok {
		if taken.DeviceID == r.id {
			return *unsatisfiable("router", "Router already has a port on subnet %s", sub.ID)
		}
		return *conflict("IpAddressAlreadyAllocated", "IP address %s already allocated in subnet %s", sub.GatewayIP.address, sub.ID)
	}
	p := &port{
		NetworkID: sub.NetworkID, Status: active, DeviceID: r.id, DeviceOwner: routerInterface,
		FixedIPs: []fixedIP{{sub.ID, sub.GatewayIP.address}},
	}
	s.store(r.project, KindPort, p)
	return attached(p)
}

func (s *Server) attachPort(r *request, id string) reply {
	p, ok := owned[*port](s, r.project, id)
	switch {
	case !ok:
		return *notFound(KindPort, id)
	case p.DeviceID != "":
		return *conflict("PortInUse", "Unable to complete operation on port %s for network %s. Port already has an attached device %s.", id, p.NetworkID, p.DeviceID)
	case len(p.FixedIPs) == 0:
		return *unsatisfiable("router", "Router port must have at least one fixed IP")
	}
	p.DeviceID, p.DeviceOwner, p.Status = r.id, routerInterface, active
	return attached(p)
}

// checkInterfaceUnused refuses to remove a router's interface that a floating IP or a route depends on.
func (s *Server) checkInterfaceUnused(r *request, p *port) *reply {
	const message = "Router interface for subnet %s on router %s cannot be deleted, as it is required by one or more %s."
	sub, _ := owned[*subnet](s, r.project, p.FixedIPs[0].SubnetID)
	within := func(text string) bool {
		address, _ := netip.ParseAddr(text)
		return sub.prefix().Contains(address)
	}
	if _, used := first(s, r.project, func(ip *floatingIP) bool {
		ip.refresh(s)
		return string(ip.RouterID) == r.id && within(string(ip.Fixed))
	}); used {
		return conflict("RouterInterfaceInUseByFloatingIP", message, sub.ID, r.id, "floating IPs")
	}
	if rt, _ := owned[*router](s, r.project, r.id); slices.ContainsFunc(rt.Routes, func(route staticRoute) bool { return within(route.NextHop) }) {
		return conflict("RouterInterfaceInUseByRoute", message, sub.ID, r.id, "routes")
	}
	return nil
}

func (s *Server) removeRouterInterface(r *request) reply {
	want, refusal := s.attachmentIn(r)
	if refusal != nil {
		return *refusal
	}
	p, ok := first(s, r.project, func(p *port) bool {
		return p.DeviceID == r.id && len(p.FixedIPs) > 0 && (p.ID == want.PortID || want.PortID == "" && p.on(want.SubnetID))
	})
	switch {
	case ok:
		if refusal := s.checkInterfaceUnused(r, p); refusal != nil {
			return *refusal
		}
		remove(s, func(other *port) bool { return other == p })
		return attached(p)
	case want.PortID != "":
		return neutronError(http.StatusNotFound, "RouterInterfaceNotFound",
			fmt.Sprintf("Router %s does not have an interface with id %s", r.id, want.PortID))
	default:
		return neutronError(http.StatusNotFound, "RouterInterfaceNotFoundForSubnet",
			fmt.Sprintf("Router %s has no interface on subnet %s", r.id, want.SubnetID))
	}
}
