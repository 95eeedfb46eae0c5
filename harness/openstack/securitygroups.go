package openstack

import (
	"cmp"
	"net/netip"
	"slices"
)

type securityGroup struct {
	common
	standard
	Stateful *bool        `json:"stateful"`
	Shared   bool         `json:"shared"`
	Rules    []listedRule `json:"security_group_rules"`
}

// listedRule is a rule inside its group, where it has tags.
type listedRule struct {
	securityRule
	Tags [0]string `json:"tags"`
}

// addDefaultGroup returns the project's default security group. Like Neutron, it creates the group on first use.
func (s *Server) addDefaultGroup(p *Project) *securityGroup {
	g, ok := first(s, p, func(g *securityGroup) bool { return g.builtIn })
	if !ok {
		g = &securityGroup{common: common{Name: "default", Description: "Default security group", builtIn: true}}
		s.store(p, KindSecurityGroup, g)
		g.allow(s, "egress", "")
		g.allow(s, "ingress", nullable(g.ID))
	}
	return g
}

func (g *securityGroup) allow(s *Server, direction string, from nullable) {
	for _, family := range []string{"IPv4", "IPv6"} {
		s.store(g.owner, KindSecurityGroupRule, &securityRule{
			common: common{builtIn: g.builtIn}, traffic: traffic{GroupID: g.ID, Direction: direction, EtherType: family, RemoteGroupID: from},
		})
	}
}

// admit adds the two rules that Neutron gives every new group.
func (g *securityGroup) admit(s *Server, _ *Project) *reply {
	if g.Name == "default" {
		return conflict("SecurityGroupDefaultAlreadyExists", "Default security group already exists.")
	}
	g.allow(s, "egress", "")
	return nil
}

func (g *securityGroup) refresh(s *Server) {
	g.Stateful, g.Rules = cmp.Or(g.Stateful, new(true)), []listedRule{}
	for _, rule := range visible(s, g.owner, func(rule *securityRule) bool { return rule.GroupID == g.ID }) {
		g.Rules = append(g.Rules, listedRule{securityRule: *rule})
	}
}

func (g *securityGroup) release(s *Server) *reply {
	if g.builtIn {
		return conflict("SecurityGroupCannotRemoveDefault", "Insufficient rights for removing default security group.")
	}
	if _, used := first(s, g.owner, func(p *port) bool { return slices.Contains(p.SecurityGroups, g.ID) }); used {
		return conflict("SecurityGroupInUse", "Security Group %s in use.", g.ID)
	}
	remove(s, func(rule *securityRule) bool { return rule.GroupID == g.ID || string(rule.RemoteGroupID) == g.ID })
	return nil
}

// traffic is what a rule allows. Two rules are duplicates if their traffic and their ports are equal.
type traffic struct {
	GroupID       string   `json:"security_group_id"`
	Direction     string   `json:"direction"`
	EtherType     string   `json:"ethertype"`
	Protocol      nullable `json:"protocol"`
	RemoteGroupID nullable `json:"remote_group_id"`
	RemotePrefix  nullable `json:"remote_ip_prefix"`
	AddressGroup  nullable `json:"remote_address_group_id"`
}

type securityRule struct {
	common
	standard
	traffic
	// Comment is null in the rules that Neutron adds itself.
	Comment    *string  `json:"description"`
	NoName     hidden   `json:"name,omitzero"`
	NoTags     hidden   `json:"tags,omitzero"`
	PortMin    *int     `json:"port_range_min"`
	PortMax    *int     `json:"port_range_max"`
	Normalized nullable `json:"normalized_cidr"`
}

func (rule *securityRule) ports() [2]int {
	return [2]int{*cmp.Or(rule.PortMin, new(-1)), *cmp.Or(rule.PortMax, new(-1))}
}

func (rule *securityRule) admit(s *Server, p *Project) *reply {
	rule.EtherType, rule.Comment = cmp.Or(rule.EtherType, "IPv4"), cmp.Or(rule.Comment, new(""))
	_, exists := owned[*securityGroup](s, p, rule.GroupID)
	remote, err := netip.ParsePrefix(string(rule.RemotePrefix))
	switch ports := rule.ports(); {
	case rule.Direction != "ingress" && rule.Direction != "egress":
		return badRequest("Invalid input for direction. Reason: %s is not in valid_values.", rule.Direction)
	case rule.Protocol == "" && ports != [2]int{-1, -1}:
		return invalid("SecurityGroupProtocolRequiredWithPorts", "Must also specify protocol if port range is given.")
	case (rule.Protocol == "tcp" || rule.Protocol == "udp") && ports[0] > ports[1]:
		return invalid("SecurityGroupInvalidPortRange", "For TCP/UDP protocols, port_range_min must be <= port_range_max")
	case err == nil && remote.Addr().Is4() != (rule.EtherType == "IPv4"):
		return invalid("SecurityGroupRuleParameterConflict", "Conflicting value ethertype %s for CIDR %s", rule.EtherType, remote)
	case !exists:
		return notFound(KindSecurityGroup, rule.GroupID)
	case err == nil:
		rule.Normalized = nullable(remote.Masked().String())
	}
	if twin, ok := first(s, p, func(other *securityRule) bool {
		return other != rule && other.traffic == rule.traffic && other.ports() == rule.ports()
	}); ok {
		return conflict("SecurityGroupRuleExists", "Security group rule already exists. Rule id is %s.", twin.ID)
	}
	return nil
}

func (*securityRule) refresh(*Server) {}

func (*securityRule) release(*Server) *reply { return nil }
