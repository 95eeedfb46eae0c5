package openstack

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// fields are those of a resource, or of a request, as they are on the wire.
type fields map[string]json.RawMessage

func fieldsOf(it item) (all fields) {
	_ = recode(it, &all) // our own types always can be
	return all
}

// only keeps the named ones, if any are.
func (f fields) only(names []string) fields {
	maps.DeleteFunc(f, func(name string, _ json.RawMessage) bool { return len(names) > 0 && !slices.Contains(names, name) })
	return f
}

const (
	// overlooked are fields that some cloud's Neutron has, and that change nothing here.
	overlooked = `availability_zone_hints binding:host_id binding:profile distributed dns_domain dns_name dns_publish_fixed_ip flavor_id ha is_default
		prefixlen propagate_uplink_status provider:network_type provider:physical_network provider:segmentation_id qos_policy_id segment_id
		service_types subnet_id tags trusted use_default_subnetpool vlan_transparent`
	// serverOwn are fields that no request sets.
	serverOwn = "id status created_at updated_at revision_number subnets security_group_rules"
)

func among(names, name string) bool { return slices.Contains(strings.Fields(names), name) }

// unknown returns those of the names that no resource of the kind has.
func (c collection[T]) unknown(names []string) []string {
	known := fieldsOf(c.blank())
	return slices.DeleteFunc(names, func(name string) bool { return known[name] != nil || among(overlooked, name) })
}

func (c collection[T]) checkKnown(body fields) *reply {
	if names := c.unknown(slices.Sorted(maps.Keys(body))); len(names) > 0 {
		return badRequest("Unrecognized attribute(s) '%s'", strings.Join(names, ", "))
	}
	return nil
}

func (c collection[T]) checkNew(body fields) *reply {
	for name := range strings.FieldsSeq(c.required) {
		if body[name] == nil {
			return badRequest("Failed to parse request. Required attribute '%s' not specified", name)
		}
	}
	for name := range strings.FieldsSeq(serverOwn) {
		if body[name] != nil {
			return badRequest("Attribute '%s' not allowed in POST", name)
		}
	}
	return c.checkKnown(body)
}

func (c collection[T]) checkChange(body fields) *reply {
	refusal := c.checkKnown(body)
	for _, name := range slices.Sorted(maps.Keys(body)) {
		if refusal == nil && !among(c.mutable, name) && !among(overlooked, name) {
			refusal = badRequest("Cannot update read-only attribute %s", name)
		}
	}
	return refusal
}

// nullable is a text that is null on the wire if it is empty.
type nullable string

func (n nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(n))
}

// hidden takes a field of an embedded type off the wire, with the option omitzero.
type hidden struct{}

func (*hidden) UnmarshalJSON([]byte) error { return nil }
