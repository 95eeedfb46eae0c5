package otherspec

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// This file recognises addresses. No change adds, alters or removes one, because the subject would then call a server that the
// workload has not chosen, such as the default endpoint of a real cloud.

var (
	// addressName matches the words of a field's name, and addressText a URL, a variable that stands for one, or a host and a port.
	addressName = regexp.MustCompile(`\b(urls?|uris?|endpoints?|hosts?|hostname|address|addresses|addr|servers?|proxy|brokers?|dsn|kubeconfig|kube config)$`)
	addressText = regexp.MustCompile(`://|_URL\}|^[\w.-]+\.[\w-]+:\d+$|^localhost\b|^\d+(\.\d+){3}$`)
)

func namesAddress(key string) bool {
	return addressName.MatchString(strings.Join(printable.Words(key), " "))
}

// isAddress reports whether the field is a text or a list of texts that holds an address, or is the port beside one.
func (f *field) isAddress() bool {
	if portName.MatchString(f.words()) {
		return slices.ContainsFunc(slices.Collect(maps.Keys(asMap(f.parent.value))), namesAddress)
	}
	holdsText := f.Type == "string" || f.Items != nil && f.Items.Schema != nil && f.Items.Schema.Type == "string"
	return holdsText && (namesAddress(f.key) || slices.Contains([]string{"uri", "hostname", "ipv4", "ipv6"}, f.Format))
}

// addressesIn returns the distinct addresses in a value, in order.
func addressesIn(value any) []string {
	var found []string
	var visit func(key string, value any)
	visit = func(key string, value any) {
		if text, isText := value.(string); isText && (namesAddress(key) || addressText.MatchString(text)) {
			found = append(found, text)
		}
		for inner, item := range asMap(value) {
			visit(inner, item)
		}
		for _, item := range asList(value) {
			visit(key, item)
		}
	}
	visit("", value)
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// addsAddress reports whether a patch writes one that the sample lacks, as when an object around the field requires it.
func (w *walker) addsAddress(operations []operation) bool {
	return slices.ContainsFunc(operations, func(o operation) bool {
		return slices.ContainsFunc(addressesIn(o.Value), func(address string) bool { return !slices.Contains(addressesIn(w.object.Object), address) })
	})
}
