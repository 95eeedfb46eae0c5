package fault

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

// Check refuses a scenario's fault that could not work, and gives its resource its group.
func Check(spec *scenario.Fault, c *scenario.Checker) error {
	here, k, server := c.At("fault"), Of(*spec), "the apiserver"
	if spec.Service != "" {
		server = "a service"
	}
	switch {
	case spec.Service == "" && spec.Method+spec.Path != "":
		return here.Errorf("method and path go with service; a call to the apiserver has verb and resource")
	case (spec.Status == 0) == (spec.Effect == ""):
		return here.Errorf("a fault needs either a status, such as 403, or an effect")
	case k == nil:
		return here.At("effect").Errorf("for %s, %s", server, yamlfile.Unknown("effect", spec.Effect, effectsFor(*spec)))
	case k.onTCP && !here.File.Services[spec.Service].OverTCP():
		return here.At("effect").Errorf("%s is for a service of the workload whose url is not http://", k.Name)
	case !k.onTCP && here.File.Services[spec.Service].OverTCP():
		return here.Errorf("%s is not called over HTTP, so its effects are %s, %s and %s", spec.Service, Unreachable.Name, Cut.Name, Hanging.Name)
	case c.Names.APIServer && !k.hitsAPIServer:
		return here.Errorf("this step is for a controller, and the subject is an apiserver, whose fault is %s", HeldCache.Name)
	case k.NeedsSubject && c.Killed:
		return here.Errorf("%s needs a subject that runs, and an earlier step has killed it", k.Name)
	}
	allowed := k.keysFor(*spec)
	for _, key := range spec.Keys() {
		if key != "status" && key != "effect" && !slices.Contains(allowed, key) {
			return here.At(key).Errorf("%s does not go with %s on %s, which takes %s", key, cmp.Or(spec.Effect, "a status"), server,
				cmp.Or(strings.Join(allowed, ", "), "no other key"))
		}
	}
	if err := spec.CheckValues(here); err != nil {
		return err
	}
	if k.check != nil {
		if err := k.check(spec, c, here); err != nil {
			return err
		}
	}
	c.NeedsOwnProcess = c.NeedsOwnProcess || !k.hitsAPIServer && !k.Withholds
	// Only a fault on single calls can tell a subresource from its resource.
	return c.Names.Call(spec, slices.Contains(allowed, "times"), here)
}

// effectsFor lists those of the server that a fault is aimed at.
func effectsFor(spec scenario.Fault) (names []string) {
	for _, k := range Kinds() {
		if k.keysFor(spec) != nil {
			names = append(names, k.Name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func requireResource(spec *scenario.Fault, here scenario.Place) error {
	if spec.Resource == "" {
		return here.Errorf("%s needs resource", spec.Effect)
	}
	return nil
}

func requireWatch(spec *scenario.Fault, _ *scenario.Checker, here scenario.Place) error {
	if cmp.Or(spec.Verb, "watch") != "watch" {
		return here.At("verb").Errorf("only a watch can be %s", spec.Effect)
	}
	return nil
}
