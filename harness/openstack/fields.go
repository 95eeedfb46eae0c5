package openstack

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// fields holds the JSON fields of a resource or a request.
type fields map[string]json.RawMessage

func fieldsOf(it item) (all fields) {
	if resource, ok := it.(neutronItem); ok {
		all = maps.Clone(resource.attributes().passive)
	}
	_ = recode(it, &all) // our own types can always be encoded, and their fields win
	return all
}

// only keeps the named fields. With no names, it keeps all.
func (f fields) only(names []string) fields {
	maps.DeleteFunc(f, func(name string, _ json.RawMessage) bool { return len(names) > 0 && !slices.Contains(names, name) })
	return f
}

const (
	// passiveFields are accepted because some clouds' Neutron has them. They have no effect here, but are shown as they were set, since
	// a client would otherwise set them again without end.
	passiveFields = `availability_zone_hints binding:host_id binding:profile distributed dns_domain dns_name dns_publish_fixed_ip flavor_id ha is_default
		propagate_uplink_status provider:network_type provider:physical_network provider:segmentation_id qos_policy_id segment_id
		service_types trusted vlan_transparent`
	// optionalFields are those, and the ones that Neutron takes in a request and does not show.
	optionalFields = passiveFields + " prefixlen subnet_id tags use_default_subnetpool"
	// readOnlyFields are set by the server, and refused in a request.
	readOnlyFields = "id status created_at updated_at revision_number subnets security_group_rules"
)

func among(names, name string) bool { return slices.Contains(strings.Fields(names), name) }

// unknown returns the names that are not fields of this kind of resource.
func (c collection[T]) unknown(names []string) []string {
	known := fieldsOf(c.blank())
	return slices.DeleteFunc(names, func(name string) bool { return known[name] != nil || among(optionalFields, name) })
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
	for name := range strings.FieldsSeq(readOnlyFields) {
		if body[name] != nil {
			return badRequest("Attribute '%s' not allowed in POST", name)
		}
	}
	return c.checkKnown(body)
}

func (c collection[T]) checkChange(body fields) *reply {
	refusal := c.checkKnown(body)
	for _, name := range slices.Sorted(maps.Keys(body)) {
		if refusal == nil && !among(c.mutable, name) && !among(optionalFields, name) {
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

// hidden shadows a field of an embedded type, so that omitzero leaves it out of the JSON.
type hidden struct{}

func (*hidden) UnmarshalJSON([]byte) error { return nil }
