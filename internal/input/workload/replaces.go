package workload

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// replaceURLs puts the variable of a service in place of each URL that it replaces.
func (all Services) replaceURLs(object *unstructured.Unstructured) {
	variables := map[string]string{}
	for name, service := range all {
		for _, url := range service.Replaces {
			variables[strings.TrimSuffix(url, "/")] = "${" + ServiceVariable(name) + "}"
		}
	}
	for _, url := range slices.Backward(slices.Sorted(maps.Keys(variables))) { // a URL before those that it begins with
		// What follows must not make it another host, port or path segment.
		whole := regexp.MustCompile(regexp.QuoteMeta(url) + `([^\w.:@-]|$)`)
		RewriteTexts(object.Object, func(text string) any { return whole.ReplaceAllString(text, "$"+variables[url]+"${1}") })
	}
}
