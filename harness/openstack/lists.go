package openstack

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// listControls are the parameters of a list that name no field.
const listControls = "fields limit marker page_reverse sort_key sort_dir tags-any not-tags not-tags-any"

func (c collection[T]) list(s *Server, r *request) reply {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "0"))
	unknown := slices.DeleteFunc(c.unknown(slices.Sorted(maps.Keys(query))), func(name string) bool { return among(listControls, name) })
	switch {
	case len(unknown) > 0:
		return *badRequest("['%s'] is invalid attribute for filtering", strings.Join(unknown, "', '"))
	case err != nil || limit < 0:
		return *unsatisfiable("limit", "Limit must be an integer 0 or greater and not '%s'", query.Get("limit"))
	case len(query["sort_key"]) != len(query["sort_dir"]):
		return *badRequest("The number of sort_keys and sort_dirs must be same")
	}
	s.addDefaultGroup(r.project)
	all := visible(s, r.project, func(it T) bool { it.refresh(s); return true })
	if limit > 0 || query.Has("sort_key") {
		sortFor(query, all)
	}
	back := limit > 0 && strings.EqualFold(query.Get("page_reverse"), "true")
	if back {
		slices.Reverse(all)
	}
	if marker := query.Get("marker"); marker != "" && limit > 0 {
		at := slices.IndexFunc(all, func(it T) bool { return it.meta().ID == marker })
		if at < 0 {
			return *notFound(c.kind, marker)
		}
		all = all[at+1:]
	}
	all = slices.DeleteFunc(all, func(it T) bool { return !selects(query, it) || !it.attributes().tagged(query) })
	all = all[:min(len(all), cmp.Or(limit, len(all)))]
	if back {
		slices.Reverse(all)
	}
	page, first, last := []fields{}, "", ""
	for _, it := range all {
		page, first, last = append(page, fieldsOf(it).only(query["fields"])), cmp.Or(first, it.meta().ID), it.meta().ID
	}
	body := fields{string(c.kind) + "s": encoded(0, page).Body}
	if limit > 0 {
		var links []link
		if len(page) == limit || back {
			links = append(links, r.pageLink("next", last, ""))
		}
		if len(page) == limit || !back {
			links = append(links, r.pageLink("previous", first, "&page_reverse=True"))
		}
		body[string(c.kind)+"s_links"] = encoded(0, links).Body
	}
	return encoded(http.StatusOK, body)
}

func sortFor[T item](query url.Values, items []T) {
	wire := map[string][]byte{}
	for _, it := range items {
		wire[it.meta().ID] = encoded(0, it).Body
	}
	slices.SortFunc(items, func(a, b T) int {
		for i, key := range query["sort_key"] {
			x, y := gjson.GetBytes(wire[a.meta().ID], gjson.Escape(key)), gjson.GetBytes(wire[b.meta().ID], gjson.Escape(key))
			if order := cmp.Or(cmp.Compare(x.Num, y.Num), cmp.Compare(x.String(), y.String())); order != 0 && query["sort_dir"][i] == "desc" {
				return -order
			} else if order != 0 {
				return order
			}
		}
		return cmp.Compare(a.meta().ID, b.meta().ID)
	})
}

func (r *request) pageLink(rel, marker, more string) link {
	kept := slices.DeleteFunc(strings.Split(r.URL.RawQuery, "&"), func(parameter string) bool {
		return strings.HasPrefix(parameter, "marker=") || strings.HasPrefix(parameter, "page_reverse=")
	})
	if marker != "" {
		kept = append(kept, "marker="+marker)
	}
	return link{rel, r.root + r.path + "?" + strings.Join(kept, "&") + more}
}

// selects reports whether a list's query keeps the resource. A parameter that names no field is ignored.
func selects(query url.Values, it item) bool {
	all := fieldsOf(it)
	for name, wanted := range query {
		if field, ok := all[name]; ok && name != "tags" && !holds(gjson.ParseBytes(field), wanted) {
			return false
		}
	}
	return true
}

// holds reports whether a field has one of the wanted values. A list matches if any element does. An object is matched
// by filters of the form key=value, as in fixed_ips=subnet_id=ID.
func holds(field gjson.Result, wanted []string) bool {
	switch {
	case field.IsArray():
		return slices.ContainsFunc(field.Array(), func(element gjson.Result) bool { return holds(element, wanted) })
	case field.IsObject():
		parts, _ := url.ParseQuery(strings.Join(wanted, "&"))
		for name, values := range parts {
			if !holds(field.Get(gjson.Escape(name)), values) {
				return false
			}
		}
		return true
	}
	return slices.ContainsFunc(wanted, func(want string) bool {
		return want == field.String() || field.IsBool() && strings.EqualFold(want, field.Raw)
	})
}
