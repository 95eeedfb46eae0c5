package openstack

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Service is a service type, as the catalog names it.
type Service string

// The services in the catalog.
const (
	Identity     Service = "identity"      // Keystone
	Network      Service = "network"       // Neutron
	Compute      Service = "compute"       // Nova
	LoadBalancer Service = "load-balancer" // Octavia
	Share        Service = "sharev2"       // Manila
)

// Route is a kind of call. It leaves out ids and the query.
type Route struct {
	Service Service `json:"service"`
	Method  string  `json:"method"`
	// Path is relative to the service's root, with {id} for each id or key pair name: /v2.0/networks/{id}.
	Path string `json:"path"`
}

// String gives the route as "network GET /v2.0/networks".
func (r Route) String() string { return string(r.Service) + " " + r.Method + " " + r.Path }

// Covers reports whether other is this route, where an empty field of this route stands for anything.
func (r Route) Covers(other Route) bool {
	return (r.Service == "" || r.Service == other.Service) &&
		(r.Method == "" || r.Method == other.Method) &&
		(r.Path == "" || r.Path == other.Path)
}

// mounts says where each service lives on the one listener. Keystone has whatever the others leave.
var mounts = []struct {
	service             Service
	name, root, version string
}{
	{Identity, "keystone", "", "/v3/"},
	{Network, "neutron", "/networking", ""},
	{Compute, "nova", "/compute", "/v2.1"},
	{LoadBalancer, "octavia", "/load-balancer", ""},
	{Share, "manilav2", "/share", "/v2"},
}

type handler func(*Server, *request) reply

type endpoint struct {
	Route
	handle handler
}

// ServedRoutes lists every route that a Server serves.
func ServedRoutes() (routes []Route) {
	for _, e := range endpoints() {
		routes = append(routes, e.Route)
	}
	return routes
}

func endpoints() []endpoint {
	return slices.Concat(keystoneEndpoints(), neutronEndpoints(), novaEndpoints(), octaviaEndpoints(), manilaEndpoints())
}

// request is a call, with what the server has worked out about it.
type request struct {
	*http.Request
	body     []byte
	tooLarge bool

	base    string // the server's URL
	root    string // the service's URL
	route   Route
	path    string   // below the service's root
	id      string   // what stood for {id}
	token   *token   // the token that was sent, valid or not
	project *Project // whose call it is, as far as can be told
	// microversion is the N of the 2.N that has been agreed on.
	microversion int
}

var idPattern = regexp.MustCompile(`\b[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b`)

// resolve fills in the request and finds its handler.
func (s *Server) resolve(r *request) handler {
	service := Identity
	r.base, r.root, r.path = s.url, s.url, r.URL.Path
	for _, m := range mounts[1:] {
		if rest, ok := strings.CutPrefix(r.URL.Path, m.root); ok && (rest == "" || rest[0] == '/') {
			service, r.root, r.path = m.service, s.url+m.root, rest
		}
	}
	r.path = "/" + strings.Trim(r.path, "/")
	r.token = s.tokens[r.Header.Get("X-Auth-Token")]
	if r.token != nil {
		r.project = r.token.project
	}
	for _, e := range s.routes {
		if id, ok := matchPath(e.Path, r.path); ok && e.Service == service && e.Method == r.Method {
			r.route, r.id = e.Route, id
			if e.Route == loginRoute {
				r.project = s.loginProject(r)
			}
			return e.handle
		}
	}
	r.route = Route{service, r.Method, idPattern.ReplaceAllString(s.redactPath(r.path), "{id}")}
	if service == Identity {
		return func(*Server, *request) reply { return keystoneUnknownPath() }
	}
	return scoped(func(_ *Server, r *request) reply { return r.refusal(http.StatusNotFound) })
}

func matchPath(pattern, path string) (id string, ok bool) {
	before, after, hasID := strings.Cut(pattern, "{id}")
	if !hasID {
		return "", pattern == path
	}
	rest, hasBefore := strings.CutPrefix(path, before)
	id, hasAfter := strings.CutSuffix(rest, after)
	return id, hasBefore && hasAfter && id != "" && !strings.Contains(id, "/")
}

// scoped does the work of keystonemiddleware: it lets through only a valid token for a project.
func scoped(next handler) handler {
	return func(s *Server, r *request) reply {
		if !r.token.valid(s.now()) || r.project == nil {
			return r.refusal(http.StatusUnauthorized)
		}
		return next(s, r)
	}
}

type apiVersion struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Links  []link `json:"links"`
	Min    string `json:"min_version,omitempty"`
	Max    string `json:"version,omitempty"`
}

// versions answers version discovery for a service without microversions, other than Keystone.
func versions(id string) handler {
	return func(_ *Server, r *request) reply {
		return wrapped(http.StatusOK, "versions", []apiVersion{{ID: id, Status: "CURRENT", Links: []link{{"self", r.root + "/" + id + "/"}}}})
	}
}

type link struct {
	Rel  string `json:"rel"`
	Href string `json:"href"`
}
