package apiproxy

import (
	"encoding/json"
	"net/http"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/telltale/telltale/internal/proxy"
)

// write is what the body and the query of a write say about it.
type write struct {
	name   string
	dryRun bool
	// version is the resource version that the object must have, if the write names one.
	version string
	// tests marks a JSON Patch with a test.
	tests bool
}

// writeOf reads a write, and leaves its body to be read again.
func writeOf(r *http.Request, route Route) write {
	body, w := proxy.Peek(&r.Body, maxBody), write{dryRun: r.URL.Query().Has("dryRun")}
	contentType := r.Header.Get("Content-Type")
	switch {
	case r.Method == http.MethodDelete:
		if len(body) > 0 { // the apiserver then ignores the options in the query
			var options metav1.DeleteOptions
			decode(body, &options)
			w.dryRun = len(options.DryRun) > 0
			if options.Preconditions != nil && options.Preconditions.ResourceVersion != nil {
				w.version = *options.Preconditions.ResourceVersion
			}
		}
	case route.Resource == "pods/eviction":
		var eviction policyv1.Eviction
		decode(body, &eviction)
		w.dryRun = w.dryRun || eviction.DeleteOptions != nil && len(eviction.DeleteOptions.DryRun) > 0
	case strings.HasPrefix(contentType, string(types.JSONPatchType)):
		w.version, w.tests = readJSONPatch(body)
	default:
		if strings.Contains(contentType, "yaml") {
			body, _ = yaml.ToJSON(body)
		}
		var object metav1.PartialObjectMetadata
		decode(body, &object)
		w.name = object.Name
		if route.Verb != "create" && object.ResourceVersion != "0" { // which the apiserver takes as none
			w.version = object.ResourceVersion
		}
	}
	return w
}

// readJSONPatch returns the resource version that a JSON Patch tests or sets, and whether it has any test.
func readJSONPatch(body []byte) (version string, tests bool) {
	var operations []struct {
		Op, Path string
		Value    json.RawMessage
	}
	_ = json.Unmarshal(body, &operations)
	for _, o := range operations {
		tests = tests || o.Op == "test"
		if o.Path == "/metadata/resourceVersion" {
			_ = json.Unmarshal(o.Value, &version)
		}
	}
	return version, tests
}
