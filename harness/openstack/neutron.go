package openstack

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// neutronItem is a Neutron resource. A nil reply from one of its methods means success, and any other is a refusal.
type neutronItem interface {
	item
	attributes() *standard
	// admit checks a new resource and fills in what the server decides.
	admit(s *Server, p *Project) *reply
	// release checks that the resource can be deleted, and removes what is deleted with it.
	release(s *Server) *reply
	// refresh brings the fields that mirror other resources up to date.
	refresh(s *Server)
}

func neutronEndpoints() []endpoint {
	return slices.Concat(
		[]endpoint{
			{Route{Network, http.MethodGet, "/"}, versions("v2.0")},
			{Route{Network, http.MethodGet, "/v2.0/extensions"}, scoped(listExtensions)},
			{Route{Network, http.MethodPut, "/v2.0/trunks/{id}/add_subports"}, trunks.existing(addSubports)},
			{Route{Network, http.MethodPut, "/v2.0/trunks/{id}/remove_subports"}, trunks.existing(removeSubports)},
			{Route{Network, http.MethodPut, "/v2.0/routers/{id}/add_router_interface"}, scoped((*Server).addRouterInterface)},
			{Route{Network, http.MethodPut, "/v2.0/routers/{id}/remove_router_interface"}, scoped((*Server).removeRouterInterface)},
		},
		collection[*network]{KindNetwork, "name description admin_state_up mtu port_security_enabled dns_domain", ""}.endpoints(),
		collection[*subnet]{KindSubnet, "name description dns_nameservers enable_dhcp allocation_pools host_routes gateway_ip", "network_id ip_version"}.endpoints(),
		collection[*subnetPool]{kindSubnetPool, "name description", "prefixes"}.endpoints(),
		collection[*router]{KindRouter, "name description admin_state_up routes external_gateway_info", ""}.endpoints(),
		collection[*port]{
			KindPort, "name description admin_state_up security_groups allowed_address_pairs port_security_enabled binding:vnic_type device_id device_owner", "network_id",
		}.endpoints(),
		collection[*securityGroup]{KindSecurityGroup, "name description stateful", ""}.endpoints(),
		collection[*securityRule]{KindSecurityGroupRule, "", "security_group_id direction"}.endpoints(),
		collection[*floatingIP]{kindFloatingIP, "description port_id fixed_ip_address", "floating_network_id"}.endpoints(),
		trunks.endpoints(),
	)
}

var trunks = collection[*trunk]{kindTrunk, "name description admin_state_up", "port_id"}

// listExtensions lists the Neutron extensions that the fake implements.
func listExtensions(*Server, *request) reply {
	type extension struct {
		Alias string `json:"alias"`
	}
	var list []extension
	for alias := range strings.FieldsSeq(`allowed-address-pairs binding dns-integration ext-gw-mode external-net extraroute filter-validation net-mtu
		net-mtu-writable pagination port-security project-id revision-if-match router security-group sorting standard-attr-description
		standard-attr-revisions standard-attr-tag standard-attr-timestamp stateful-security-group subnet_allocation trunk`) {
		list = append(list, extension{alias})
	}
	return wrapped(http.StatusOK, "extensions", list)
}

func notFound(kind Kind, id string) *reply {
	names := map[Kind][2]string{
		KindRouter:            {"Router", "Router %s could not be found"},
		KindSecurityGroup:     {"SecurityGroup", "Security group %s does not exist"},
		KindSecurityGroupRule: {"SecurityGroupRule", "Security group rule %s does not exist"},
		kindSubnetPool:        {"SubnetPool", "Subnet pool %s could not be found."},
		kindFloatingIP:        {"FloatingIP", "Floating IP %s could not be found"},
	}[kind]
	if names[0] == "" {
		noun := strings.ToUpper(string(kind[:1])) + string(kind[1:])
		names = [2]string{noun, noun + " %s could not be found."}
	}
	return neutronErrorf(http.StatusNotFound, names[0]+"NotFound", names[1], id)
}

func neutronErrorf(status int, kind, format string, args ...any) *reply {
	return new(neutronError(status, kind, fmt.Sprintf(format, args...)))
}

func invalid(kind, format string, args ...any) *reply {
	return neutronErrorf(http.StatusBadRequest, kind, format, args...)
}

func badRequest(format string, args ...any) *reply { return invalid("HTTPBadRequest", format, args...) }

func invalidInput(format string, args ...any) *reply {
	return invalid("InvalidInput", "Invalid input for operation: "+format+".", args...)
}

// unsatisfiable refuses a request that is well formed, but cannot be met.
func unsatisfiable(what, format string, args ...any) *reply {
	return invalid("BadRequest", "Bad "+what+" request: "+format+".", args...)
}

func conflict(kind, format string, args ...any) *reply {
	return neutronErrorf(http.StatusConflict, kind, format, args...)
}

// owned finds a resource that the project may build on.
func owned[T item](s *Server, p *Project, id string) (T, bool) {
	it, ok := byID[T](s, p, id)
	return it, ok && it.meta().owner == p
}
