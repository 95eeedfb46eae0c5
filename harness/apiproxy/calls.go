package apiproxy

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/telltale/telltale/internal/proxy"
)

const maxBody = 3 << 20 // the apiserver's own limit

// Route is a kind of call. It leaves out the namespace, the name and the API version.
type Route struct {
	// Verb is the RBAC verb: get, list, watch, create, update, patch, delete or deletecollection.
	Verb string `json:"verb"`
	// Resource is the plural, with the group and the subresource if there are any: pods/eviction, deployments.apps,
	// deployments.apps/status. For a call that is about no resource, such as discovery, it is the path: /apis.
	Resource string `json:"resource"`
}

// String gives the route as "create pods/eviction".
func (r Route) String() string { return r.Verb + " " + r.Resource }

// Covers reports whether other is this route, where an empty field of this route stands for anything.
func (r Route) Covers(other Route) bool {
	return (r.Verb == "" || r.Verb == other.Verb) && (r.Resource == "" || r.Resource == other.Resource)
}

// Call is the record of one request. Of the headers, the query and the bodies it holds only what its fields name.
type Call struct {
	Time      time.Time `json:"time"` // when it arrived
	Route     Route     `json:"route"`
	Method    string    `json:"method"`
	Path      string    `json:"path"`
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name,omitempty"`
	// Creates is the name in the body of a create, unless the apiserver is to choose one.
	Creates string `json:"creates,omitempty"`
	// Generated is the name that the apiserver has chosen for such a create.
	Generated string `json:"generated,omitempty"`
	// AnyVersion marks a list with the resource version 0, which may be answered from a cache that is behind.
	AnyVersion bool `json:"anyVersion,omitempty"`
	// Selector has the selectors of a list, a watch or a deletecollection, with their terms sorted: "labels app=web; fields spec.nodeName=a".
	Selector string `json:"selector,omitempty"`
	// Informer marks a watch, a list that names a resource version, and a list from whose version a watch has since gone on.
	Informer bool `json:"informer,omitempty"`
	// DryRun marks a write that is only checked, and changes nothing.
	DryRun bool `json:"dryRun,omitempty"`
	// Conditional marks a write that can lose to a competing one: it names a resource version, or is a JSON Patch with a test.
	Conditional bool `json:"conditional,omitempty"`
	// Version is the resource version that such a write names, if any.
	Version string `json:"version,omitempty"`
	// Status is zero until the reply begins.
	Status int `json:"status"`
	// Refusal is the error that client-go reports for a call that a Fault has made fail.
	Refusal string `json:"refusal,omitempty"`
	// Reply is the body of that refusal, if it is the proxy's own.
	Reply string `json:"reply,omitempty"`
	// Forbidden is the message of a 403 that is the apiserver's own.
	Forbidden string `json:"forbidden,omitempty"`
	// Invalid is the message of a 400 or a 422 that is the apiserver's own.
	Invalid string `json:"invalid,omitempty"`
	// Injected says that a Fault hit the call as it arrived.
	Injected bool `json:"injected,omitempty"`
	// Dropped says that the reply was never sent.
	Dropped bool `json:"dropped,omitempty"`
	// Cut marks a watch that Break or Expire has hit while it was open.
	Cut bool `json:"cut,omitempty"`
}

// String gives the call as "create pods/eviction web/db-0 -> 429".
func (c Call) String() string {
	text := fmt.Sprintf("%s -> %d", strings.TrimSpace(c.Route.String()+" "+path.Join(c.Namespace, c.Name)), c.Status)
	if c.Dropped {
		text += " (reply dropped)"
	}
	return text
}

// Calls returns the calls so far, oldest first. The record ends after 100,000 calls.
func (p *Proxy) Calls() []Call { return p.recorder.Calls() }

// Routes returns each distinct route that has been called, in the order of first use.
func (p *Proxy) Routes() []Route {
	return proxy.Routes(p.Calls(), func(c Call) Route { return c.Route })
}

// callOf reads a request with the apiserver's own parser. A request for no resource gets its path as its route.
func callOf(r *http.Request) (Call, *request.RequestInfo) {
	factory := request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	info, err := factory.NewRequestInfo(r)
	if err != nil || !info.IsResourceRequest {
		return Call{Route: Route{strings.ToLower(r.Method), r.URL.Path}}, info
	}
	resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
	call := Call{Route: Route{info.Verb, path.Join(resource.String(), info.Subresource)}, Namespace: info.Namespace, Name: info.Name}
	switch query := r.URL.Query(); info.Verb {
	case "list", "watch":
		call.AnyVersion = info.Verb == "list" && query.Get("resourceVersion") == "0"
		call.Selector, call.Informer = selectorOf(query), info.Verb == "watch" || query.Get("resourceVersion") != ""
	case "deletecollection":
		call.Selector = selectorOf(query)
		fallthrough
	case "create", "update", "patch", "delete":
		w := writeOf(r, call.Route)
		call.DryRun, call.Conditional, call.Version = w.dryRun, w.version != "" || w.tests, w.version
		if info.Verb == "create" && info.Name == "" {
			call.Creates = w.name
		}
	}
	return call, info
}

// selectorOf returns the selectors in a query. One that does not parse is left as it is.
func selectorOf(query url.Values) string {
	byLabel, byField := query.Get("labelSelector"), query.Get("fieldSelector")
	if parsed, err := labels.Parse(byLabel); err == nil {
		byLabel = parsed.String()
	}
	if parsed, err := fields.ParseSelector(byField); err == nil {
		byField = parsed.String()
	}
	var parts []string
	if byLabel != "" {
		parts = append(parts, "labels "+byLabel)
	}
	if byField != "" {
		parts = append(parts, "fields "+byField)
	}
	return strings.Join(parts, "; ")
}

// message is a type of the API, which can be read from protobuf as well as from JSON.
type message interface{ Unmarshal([]byte) error }

// decode reads JSON or protobuf, as far as it can.
func decode(data []byte, into message) {
	var envelope runtime.Unknown
	if wrapped, ok := bytes.CutPrefix(data, []byte("k8s\x00")); !ok {
		_ = json.Unmarshal(data, into)
	} else if envelope.Unmarshal(wrapped) == nil {
		_ = into.Unmarshal(envelope.Raw)
	}
}

// peek decodes a reply, and leaves it to be read again.
func peek(response *http.Response, into message) {
	data := proxy.Peek(&response.Body, maxBody)
	if response.Header.Get("Content-Encoding") == "gzip" {
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return
		}
		data, _ = io.ReadAll(io.LimitReader(unzipped, maxEvent))
	}
	decode(data, into)
}

// statusMessage returns the message of a reply that has one of the statuses.
func statusMessage(response *http.Response, statuses ...int) string {
	if !slices.Contains(statuses, response.StatusCode) {
		return ""
	}
	var status metav1.Status
	peek(response, &status)
	return status.Message
}

// generatedName returns the name of the object that a create with no name has made.
func generatedName(call Call, response *http.Response) string {
	if call.Route.Verb != "create" || call.Name+call.Creates != "" || response.StatusCode != http.StatusCreated {
		return ""
	}
	var object metav1.PartialObjectMetadata
	peek(response, &object)
	return object.Name
}
