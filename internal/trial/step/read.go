package step

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

// otherToolsWords has our step for each of those that people know from Chainsaw and KUTTL.
var otherToolsWords = map[string]string{
	"assert": "match", "error": "noMatch", "errors": "noMatch", "sleep": "wait", "script": "run", "command": "run", "commands": "run", "create": "apply",
}

// Read reads a scenario's step, and the files that it names. here is its place.
func Read(node *yaml.Node, here scenario.Place) (Step, error) {
	var values map[string]yaml.Node
	if node.Decode(&values) != nil {
		return nil, here.Errorf("a step must be a mapping, such as \"apply: widget.yaml\"")
	}
	keys := slices.Collect(maps.Keys(values))
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(cmp.Compare(values[a].Line, values[b].Line), cmp.Compare(values[a].Column, values[b].Column))
	})
	s, err := choose(keys, here)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if err := here.At(key).RefuseTag(); err != nil {
			return nil, err
		}
	}
	if err := here.Decode(node, "a step", s); err != nil {
		return nil, err
	}
	if reflect.ValueOf(s).Elem().Field(0).IsZero() {
		return nil, here.At(Key(s)).Errorf("%s needs a value", Key(s))
	}
	if l, is := s.(loader); is {
		err = l.load(here)
	}
	return s, err
}

// choose returns a new step of the kind that has these keys.
func choose(keys []string, here scenario.Place) (Step, error) {
	var names, options []string
	for _, s := range all() {
		names, options = append(names, Key(s)), append(options, keysOf(s)[1:]...)
	}
	named := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !slices.Contains(names, key) })
	switch {
	case len(named) > 1:
		return nil, here.At(named[1]).Errorf("%s and %s are two steps: begin each with a dash", named[0], named[1])
	case len(named) == 1:
		return byKey(named[0]), checkOptions(byKey(named[0]), keys, options, here)
	}
	for _, key := range keys {
		if ours := otherToolsWords[key]; ours != "" {
			return nil, here.At(key).Errorf("unknown step %q; what Chainsaw and KUTTL call %s is the step %q here", key, key, ours)
		}
		if !slices.Contains(options, key) {
			return nil, here.At(key).Errorf("%s", yamlfile.Unknown("step", key, names))
		}
	}
	return nil, here.Errorf("a step needs one of %s", strings.Join(names, ", "))
}

// checkOptions refuses a key that a step does not take. allOptions are those of any step.
func checkOptions(s Step, keys, allOptions []string, here scenario.Place) error {
	own := keysOf(s)
	for _, key := range keys {
		switch {
		case slices.Contains(own, key):
		case slices.Contains(allOptions, key) || len(own) == 1:
			return here.At(key).Errorf("%s does not go with %s, which takes %s", key, own[0], cmp.Or(strings.Join(own[1:], ", "), "no other key"))
		default:
			return here.At(key).Errorf("%s", yamlfile.Unknown("key", key, own[1:]))
		}
	}
	return nil
}
