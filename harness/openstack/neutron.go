package openstack

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// neutronItem is a Neutron resource. A nil reply from one of its methods means that there is no objection.
type neutronItem interface {
	item
	// admit checks a new resource and fills in what the server decides.
	admit(s *Server, p *Project) *reply
	// release checks that the resource can go, and removes what goes with it.
	release(s *Server) *reply
	// refresh brings the fields that mirror other resources up to date.
	refresh(s *Server)
}

func neutronEndpoints() []endpoint {
	return slices.Concat(
		[]endpoint{
			{Route{Network, http.MethodGet, "/"}, versions("v2.0")},
			{Route{Network, http.MethodPut, "/v2.0/routers/{id}/add_router_interface"}, scoped((*Server).addRouterInterface)},
			{Route{Network, http.MethodPut, "/v2.0/routers/{id}/remove_router_interface"}, scoped((*Server).removeRouterInterface)},
		},
		collection[*network]{KindNetwork, []string{"name", "description", "admin_state_up"}}.endpoints(),
		collection[*subnet]{KindSubnet, []string{"name", "description", "dns_nameservers"}}.endpoints(),
		collection[*router]{KindRouter, []string{"name", "description", "admin_state_up", "routes", "external_gateway_info"}}.endpoints(),
		collection[*port]{KindPort, []string{"name", "description"}}.endpoints(),
		collection[*securityGroup]{KindSecurityGroup, []string{"name", "description"}}.endpoints(),
		collection[*securityRule]{KindSecurityGroupRule, nil}.endpoints(),
	)
}

// collection serves the five calls that every Neutron resource has.
type collection[T neutronItem] struct {
	kind    Kind
	mutable []string
}

func (c collection[T]) endpoints() []endpoint {
	path := "/v2.0/" + strings.ReplaceAll(string(c.kind), "_", "-") + "s"
	return []endpoint{
		{Route{Network, http.MethodGet, path}, scoped(c.list)},
		{Route{Network, http.MethodPost, path}, scoped(c.create)},
		{Route{Network, http.MethodGet, path + "/{id}"}, c.existing(c.show)},
		{Route{Network, http.MethodPut, path + "/{id}"}, c.existing(c.update)},
		{Route{Network, http.MethodDelete, path + "/{id}"}, c.existing(c.delete)},
	}
}

func (c collection[T]) existing(next func(*Server, *request, T) reply) handler {
	return scoped(func(s *Server, r *request) reply {
		it, ok := byID[T](s, r.project, r.id)
		switch {
		case !ok:
			return *notFound(c.kind, r.id)
		case r.Method != http.MethodGet && it.meta().owner != r.project:
			return r.refusal(http.StatusForbidden)
		}
		return next(s, r, it)
	})
}

func (c collection[T]) list(s *Server, r *request) reply {
	query := r.URL.Query()
	return wrapped(http.StatusOK, string(c.kind)+"s", visible(s, r.project, func(it T) bool {
		it.refresh(s)
		return selects(query, it)
	}))
}

func (c collection[T]) show(s *Server, _ *request, it T) reply {
	it.refresh(s)
	return wrapped(http.StatusOK, string(c.kind), it)
}

func (c collection[T]) create(s *Server, r *request) reply {
	it, ok := unwrap[T](r, string(c.kind))
	if !ok {
		return *badRequest("Unable to find a valid '%s' in request body", c.kind)
	}
	if s.overQuota(r.project, c.kind) {
		return neutronError(http.StatusConflict, "OverQuota", fmt.Sprintf("Quota exceeded for resources: ['%s'].", c.kind))
	}
	s.store(r.project, c.kind, it)
	if objection := it.admit(s, r.project); objection != nil {
		remove(s, func(other T) bool { return other.meta() == it.meta() })
		return *objection
	}
	it.refresh(s)
	return wrapped(http.StatusCreated, string(c.kind), it)
}

// update lays the change over a copy, so that a refused change leaves nothing behind.
func (c collection[T]) update(s *Server, r *request, it T) reply {
	change, ok := unwrap[map[string]json.RawMessage](r, string(c.kind))
	if !ok {
		return *badRequest("Unable to find a valid '%s' in request body", c.kind)
	}
	for name := range change {
		if !slices.Contains(c.mutable, name) {
			return *badRequest("Cannot update read-only attribute %s", name)
		}
	}
	changed, err := overlay(it, change)
	if err != nil {
		return *badRequest("Invalid input for %s. Reason: %v", c.kind, err)
	}
	changed.meta().kind, changed.meta().owner = c.kind, r.project
	if router, ok := item(changed).(*router); ok {
		if objection := router.connect(s, r.project); objection != nil {
			return *objection
		}
	}
	s.items[slices.Index(s.items, item(it))] = changed
	return c.show(s, r, changed)
}

func overlay[T any](original T, change map[string]json.RawMessage) (changed T, err error) {
	var fields map[string]json.RawMessage
	if err := recode(original, &fields); err != nil {
		return changed, err
	}
	maps.Copy(fields, change)
	err = recode(fields, &changed)
	return changed, err
}

func recode[From, To any](from From, to *To) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

func (c collection[T]) delete(s *Server, _ *request, it T) reply {
	if objection := it.release(s); objection != nil {
		return *objection
	}
	remove(s, func(other T) bool { return other.meta() == it.meta() })
	return empty(http.StatusNoContent)
}

func notFound(kind Kind, id string) *reply {
	name, message := "", "%s %s could not be found."
	for word := range strings.SplitSeq(string(kind), "_") {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	if kind == KindSecurityGroup || kind == KindSecurityGroupRule {
		message = "%s %s does not exist"
	}
	noun := name[:1] + strings.ReplaceAll(string(kind[1:]), "_", " ")
	return new(neutronError(http.StatusNotFound, name+"NotFound", fmt.Sprintf(message, noun, id)))
}

func badRequest(format string, args ...any) *reply {
	return new(neutronError(http.StatusBadRequest, "HTTPBadRequest", fmt.Sprintf(format, args...)))
}

func conflict(kind, format string, args ...any) *reply {
	return new(neutronError(http.StatusConflict, kind, fmt.Sprintf(format, args...)))
}

// owned finds a resource that the project may build on.
func owned[T item](s *Server, p *Project, id string) (T, bool) {
	it, ok := byID[T](s, p, id)
	return it, ok && it.meta().owner == p
}
