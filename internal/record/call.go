package record

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// Call is a distinct call: a verb and a resource of the apiserver or, with a Service, a method and a path outside it.
type Call struct {
	Service        string `json:",omitempty"`
	Verb, Resource string
}

// Identity is the name of OpenStack's login service, Keystone.
const Identity = "identity"

// TCP is the Verb of an exchange with a service that is not called over HTTP. Such a call has no Resource, and its Status is 200 once
// the service has replied.
const TCP = "TCP"

// OverTCP reports whether the call is such an exchange.
func (c Call) OverTCP() bool { return c.Verb == TCP }

// Outside reports whether the call goes to the fake OpenStack, or to one of the workload's services.
func (c Call) Outside() bool { return c.Service != "" }

func (c Call) String() string { return strings.TrimSpace(c.Service + " " + c.Verb + " " + c.Resource) }

// Covers reports whether other is this call, where an empty verb or resource stands for any.
func (c Call) Covers(other Call) bool {
	return c.Service == other.Service && (c.Verb == "" || c.Verb == other.Verb) && (c.Resource == "" || c.Resource == other.Resource)
}

// Writes reports whether the call changes something. A login does not, and an exchange over TCP is not known to.
func (c Call) Writes() bool {
	return c.Service != Identity && !slices.Contains([]string{"get", "list", "watch", http.MethodGet, http.MethodHead, TCP}, c.Verb)
}

// Creates reports whether the call makes a new object, or has a subresource do something.
func (c Call) Creates() bool { return c.Writes() && (c.Verb == "create" || c.Verb == http.MethodPost) }

// IsListOrWatch reports whether the call is one of the two that an informer makes.
func (c Call) IsListOrWatch() bool { return c.Verb == "list" || c.Verb == "watch" }

// OnEvents reports whether the call is about Events, of either API.
func (c Call) OnEvents() bool { return c.Resource == "events" || c.Resource == "events.events.k8s.io" }

// OnCustom reports whether the call is about a resource that is not one of Kubernetes' own.
func (c Call) OnCustom() bool {
	return c.OnResource() && strings.Contains(c.Base(), ".") && !builtInGroup.MatchString(c.Resource)
}

// CustomGroup reports whether an API group is not one of Kubernetes' own.
func CustomGroup(group string) bool { return group != "" && Call{Resource: "any." + group}.OnCustom() }

// Connects reports whether the call opens a stream to a pod, which changes no object.
func (c Call) Connects() bool {
	return slices.Contains([]string{"pods/exec", "pods/attach", "pods/portforward"}, c.Resource)
}

// OnLease reports whether the call is about a Lease.
func (c Call) OnLease() bool { return c.Resource == "leases.coordination.k8s.io" }

// OnResource reports whether the call is about a resource of the apiserver. Discovery calls are not.
func (c Call) OnResource() bool { return !c.Outside() && !strings.HasPrefix(c.Resource, "/") }

var (
	cloudVersion = regexp.MustCompile(`^/v[\d.]+/`)
	builtInGroup = regexp.MustCompile(`\.(apps|batch|policy|autoscaling|[^./]+(\.authorization)?\.k8s\.io)(/|$)`)
	groupDomain  = regexp.MustCompile(`^([^./]+\.[^./]+)[^/]*`)
)

// Slug names the call in ids. It keeps only the first word of a custom API group, and leaves out a built-in group.
func (c Call) Slug() string {
	if c.Outside() {
		return printable.Slug(c.Service + " " + c.Verb + " " + cloudVersion.ReplaceAllString(c.Resource, ""))
	}
	resource := c.Resource
	if !c.OnEvents() {
		resource = builtInGroup.ReplaceAllString(resource, "/")
	}
	return printable.Slug(c.Verb + " " + groupDomain.ReplaceAllString(resource, "$1"))
}

// Removes reports whether the call deletes something.
func (c Call) Removes() bool {
	return slices.Contains([]string{"delete", "deletecollection", http.MethodDelete}, c.Verb)
}

// pathID matches a path segment that a server has generated: a number, a UUID, a digest, or a long random string.
var pathID = regexp.MustCompile(`^\d+$|^(\w+[-_])?[0-9a-fA-F-]{32,}$|^[0-9a-f]*(\d[a-f]|[a-f]\d)[0-9a-f]{6,}$|^([a-z]+[-_.])?([A-Za-z]*\d+[A-Za-z]+){3,}\d*$|\[REDACTED`)

// namedMark matches the placeholder of a named secret. The name may have a slash.
var namedMark = regexp.MustCompile(`\[REDACTED:[^\]]*\]`)

// FoldIDs puts {id} in place of each id in a path, and of each segment that is one of the names.
func FoldIDs(path string, names ...string) string {
	segments := strings.Split(namedMark.ReplaceAllString(path, "[REDACTED]"), "/")
	for i, segment := range segments {
		if pathID.MatchString(segment) || slices.Contains(names, segment) {
			segments[i] = "{id}"
		}
	}
	return strings.Join(segments, "/")
}
