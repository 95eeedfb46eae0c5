package openstack

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
)

// collection serves the calls that every Neutron resource has.
type collection[T neutronItem] struct {
	kind Kind
	// mutable and required list field names, separated by spaces.
	mutable, required string
}

func (c collection[T]) endpoints() []endpoint {
	path := "/v2.0/" + strings.ReplaceAll(string(c.kind), "_", "-") + "s"
	return []endpoint{
		{Route{Network, http.MethodGet, path}, scoped(c.list)},
		{Route{Network, http.MethodPost, path}, scoped(c.create)},
		{Route{Network, http.MethodGet, path + "/{id}"}, c.existing(c.show)},
		{Route{Network, http.MethodPut, path + "/{id}"}, c.existing(c.update)},
		{Route{Network, http.MethodDelete, path + "/{id}"}, c.existing(c.delete)},
		{Route{Network, http.MethodPut, path + "/{id}/tags"}, c.existing(c.replaceTags)},
	}
}

func (c collection[T]) existing(next func(*Server, *request, T) reply) handler {
	return scoped(func(s *Server, r *request) reply {
		it, ok := byID[T](s, r.project, r.id)
		switch {
		case !ok && strings.HasSuffix(r.route.Path, "/tags"):
			return *neutronErrorf(http.StatusNotFound, "TagResourceNotFound", "Resource %ss %s could not be found.", c.kind, r.id)
		case !ok:
			return *notFound(c.kind, r.id)
		case r.Method != http.MethodGet && it.meta().owner != r.project:
			return r.refusal(http.StatusForbidden)
		}
		return next(s, r, it)
	})
}

func (c collection[T]) show(s *Server, r *request, it T) reply {
	it.refresh(s)
	return wrapped(http.StatusOK, string(c.kind), fieldsOf(it).only(r.URL.Query()["fields"]))
}

func (collection[T]) blank() T { return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T) }

// create makes one resource or a list of them. If one of a list is refused, none is made.
func (c collection[T]) create(s *Server, r *request) reply {
	bodies, bulk := unwrap[[]fields](r, string(c.kind)+"s")
	if body, ok := unwrap[fields](r, string(c.kind)); ok && !bulk {
		bodies = []fields{body}
	}
	if len(bodies) == 0 {
		return *badRequest("Unable to find '%s' in request body", c.kind)
	}
	s.addDefaultGroup(r.project)
	all, before := make([]fields, len(bodies)), len(s.items)
	for i, body := range bodies {
		it := c.blank()
		refusal := c.checkNew(body)
		err := recode(body, it)
		if refusal == nil && err != nil {
			refusal = badRequest("Invalid input for %s. Reason: %v", c.kind, err)
		} else if refusal == nil && s.overQuota(r.project, c.kind) {
			refusal = conflict("OverQuota", "Quota exceeded for resources: ['%s'].", c.kind)
		} else if refusal == nil {
			s.store(r.project, c.kind, it)
			refusal = it.admit(s, r.project)
		}
		if refusal != nil {
			s.items = s.items[:before]
			return *refusal
		}
		it.refresh(s)
		it.attributes().passive = body.only(strings.Fields(passiveFields))
		all[i] = fieldsOf(it)
	}
	if bulk {
		return wrapped(http.StatusCreated, string(c.kind)+"s", all)
	}
	return wrapped(http.StatusCreated, string(c.kind), all[0])
}

// update applies the change to a copy, so that a refused change leaves nothing behind.
func (c collection[T]) update(s *Server, r *request, it T) reply {
	change, ok := unwrap[fields](r, string(c.kind))
	if !ok {
		return *badRequest("Unable to find '%s' in request body", c.kind)
	}
	if refusal := c.checkChange(change); refusal != nil {
		return *refusal
	}
	if wanted, ok := strings.CutPrefix(r.Header.Get("If-Match"), "revision_number="); ok && wanted != fmt.Sprint(it.attributes().Revision) {
		return neutronError(http.StatusPreconditionFailed, "RevisionNumberConstraintFailed",
			fmt.Sprintf("Constrained to %s, but current revision is %d", wanted, it.attributes().Revision))
	}
	all, changed := fieldsOf(it), c.blank()
	maps.Copy(all, change)
	if err := recode(all, changed); err != nil {
		return *badRequest("Invalid input for %s. Reason: %v", c.kind, err)
	}
	changed.meta().kind, changed.meta().owner, changed.meta().builtIn = c.kind, r.project, it.meta().builtIn
	if linked, ok := item(changed).(interface {
		connect(*Server, *Project) *reply
	}); ok {
		if refusal := linked.connect(s, r.project); refusal != nil {
			return *refusal
		}
	}
	changed.attributes().touch(s.now())
	changed.attributes().passive = all.only(strings.Fields(passiveFields))
	s.items[slices.Index(s.items, item(it))] = changed
	return c.show(s, r, changed)
}

func recode[From, To any](from From, to To) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

func (c collection[T]) delete(s *Server, _ *request, it T) reply {
	if refusal := it.release(s); refusal != nil {
		return *refusal
	}
	remove(s, func(other T) bool { return other.meta() == it.meta() })
	return empty(http.StatusNoContent)
}
