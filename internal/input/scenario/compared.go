package scenario

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/input/condition"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

// This file checks the names with which a condition compares fields. With a mistyped name, a "never" step could not fail.

// namesKind matches a pattern of effects that begins with a whole kind of Kubernetes.
var namesKind = regexp.MustCompile(`^[A-Z][A-Za-z0-9]* `)

// Condition refuses names that no value can have, and arranges for the kinds that the condition looks for to be recorded.
func (n Names) Condition(c *condition.Condition, here Place) (err error) {
	for _, compared := range c.Comparisons() {
		if compared.Text != "" { // a field is empty where it does not apply
			err = errors.Join(err, n.comparison(compared, here))
		}
	}
	for _, pattern := range c.KeysOf("effects") {
		if namesKind.MatchString(pattern) {
			err = errors.Join(err, n.Kind(Pattern(pattern).Kind(), here))
		}
	}
	return err
}

func (n Names) comparison(c condition.Comparison, here Place) error {
	oneOf := func(what string, valid []string) error {
		if slices.Contains(valid, c.Text) {
			return nil
		}
		return here.Errorf("%s", yamlfile.Unknown(what, c.Text, valid))
	}
	switch c.Field {
	case "objects[].kind":
		return n.Follow(c.Text, here)
	case "object.kind", "events[].involvedObject.kind":
		return n.Kind(c.Text, here)
	case "events[].type":
		return oneOf("type of Event", []string{"Normal", "Warning"})
	case "calls[].verb", "audit[].verb":
		return oneOf("verb", Verbs)
	case "calls[].method":
		return oneOf("method", Methods)
	case "violations[].rule":
		return oneOf("rule", n.Rules)
	case "calls[].resource":
		if strings.HasPrefix(c.Text, "/") { // discovery
			return nil
		}
		full := c.Text
		if err := n.Resource(&full, true, here); err != nil || full == c.Text {
			return err
		}
		return here.Errorf("a call has its resource with the group: write %q for %q", full, c.Text)
	case "audit[].objectRef.resource":
		if !n.Open && !n.APIServer {
			var plurals []string
			for _, resource := range slices.Sorted(maps.Keys(n.Resources)) {
				plurals = append(plurals, schema.ParseGroupResource(resource).Resource)
			}
			return oneOf("resource", plurals)
		}
	}
	return nil
}
