package scenario

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/input/yamlfile"
)

// This file checks the names with which a condition compares. With a mistyped one, a never could not fail.

// namesKind matches a pattern of effects that begins with a whole kind of Kubernetes.
var namesKind = regexp.MustCompile(`^[A-Z][A-Za-z0-9]* `)

// condition refuses names that no value can have, and has the kinds that the condition looks for followed.
func (n Names) condition(step *Step, here place) error {
	c, err := Compile(step.Key, step.Expression())
	if err != nil {
		return here.errorf("%v", err)
	}
	for _, compared := range c.compared {
		if compared.text != "" { // which is what a field has where it does not apply
			err = errors.Join(err, n.comparison(compared, here))
		}
	}
	for _, r := range c.reads {
		if len(r) == 2 && r[0] == "effects" && namesKind.MatchString(r[1]) {
			err = errors.Join(err, n.kind(Pattern(r[1]).Kind(), here))
		}
	}
	return err
}

func (n Names) comparison(c comparison, here place) error {
	oneOf := func(what string, valid []string) error {
		if slices.Contains(valid, c.text) {
			return nil
		}
		return here.errorf("%s", yamlfile.Unknown(what, c.text, valid))
	}
	switch strings.ReplaceAll(strings.Join(c.route, "."), "."+each, "[]") {
	case "objects[].kind":
		return n.follow(c.text, here)
	case "object.kind", "events[].involvedObject.kind":
		return n.kind(c.text, here)
	case "events[].type":
		return oneOf("type of Event", []string{"Normal", "Warning"})
	case "calls[].verb", "audit[].verb":
		return oneOf("verb", verbs)
	case "calls[].method":
		return oneOf("method", methods)
	case "violations[].rule":
		return oneOf("rule", n.Rules)
	case "calls[].resource":
		if strings.HasPrefix(c.text, "/") { // discovery
			return nil
		}
		full := c.text
		if err := n.resource(&full, true, here); err != nil || full == c.text {
			return err
		}
		return here.errorf("a call has its resource with the group: write %q for %q", full, c.text)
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
