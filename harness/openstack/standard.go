package openstack

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// standard is what Neutron keeps of every resource, besides what is common to all services.
type standard struct {
	Tags     []string  `json:"tags"`
	Revision int       `json:"revision_number"`
	Created  time.Time `json:"created_at"`
	Updated  time.Time `json:"updated_at"`

	// passive has the passiveFields that have been set.
	passive fields
}

func (a *standard) attributes() *standard { return a }

// touch notes that a resource has been made or changed.
func (a *standard) touch(now time.Time) {
	a.Updated = now.UTC().Truncate(time.Second)
	if a.Revision == 0 {
		a.Created = a.Updated
	}
	a.Tags, a.Revision = nonNil(a.Tags), a.Revision+1
}

// nonNil copies a list, so that an empty one is encoded as [] and not as null.
func nonNil[T any](items []T) []T { return append([]T{}, items...) }

// tagged reports whether a list's query keeps the resource, by its filters on tags.
func (a *standard) tagged(query url.Values) bool {
	has := func(tag string) bool { return slices.Contains(a.Tags, tag) }
	some := func(filter string) bool { return slices.ContainsFunc(strings.Split(query.Get(filter), ","), has) }
	all := func(filter string) bool {
		return !slices.ContainsFunc(strings.Split(query.Get(filter), ","), func(tag string) bool { return !has(tag) })
	}
	return (!query.Has("tags") || all("tags")) && (!query.Has("tags-any") || some("tags-any")) &&
		(!query.Has("not-tags") || !all("not-tags")) && (!query.Has("not-tags-any") || !some("not-tags-any"))
}

func (c collection[T]) replaceTags(s *Server, r *request, it T) reply {
	var body struct{ Tags *[]string }
	if json.Unmarshal(r.body, &body) != nil || body.Tags == nil {
		return *invalidInput("Invalid tags body")
	}
	it.attributes().Tags = slices.Compact(slices.Sorted(slices.Values(*body.Tags)))
	it.attributes().touch(s.now())
	return wrapped(http.StatusOK, "tags", nonNil(it.attributes().Tags))
}
