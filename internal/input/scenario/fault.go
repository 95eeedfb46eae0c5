package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/record"
)

// Fault says what goes wrong, and for which calls. A key that is left out stands for any.
type Fault struct {
	Verb      string `yaml:"verb,omitempty"`
	Resource  string `yaml:"resource,omitempty"`
	Namespace string `yaml:"namespace,omitempty"`
	Name      string `yaml:"name,omitempty"`

	Service string `yaml:"service,omitempty"`
	Method  string `yaml:"method,omitempty"`
	Path    string `yaml:"path,omitempty"`

	// Target and Nth narrow it as they do a trial.
	Target string `yaml:"target,omitempty"`
	Nth    int    `yaml:"nth,omitempty"`
	Times  int    `yaml:"times,omitempty"`

	Status int          `yaml:"status,omitempty"`
	Body   string       `yaml:"body,omitempty"`
	Effect record.Fault `yaml:"effect,omitempty"`
	By     Time         `yaml:"by,omitempty"`
	Object Pattern      `yaml:"object,omitempty"`
}

var (
	apiKeys     = []string{"verb", "resource", "namespace", "name", "target", "nth", "times"}
	outsideKeys = []string{"service", "method", "path", "target", "nth", "times"}

	// apiEffects and outsideEffects have the keys that go with each effect, besides its own. That of a status is "".
	apiEffects = map[record.Fault][]string{
		"": apiKeys, record.LostReply: apiKeys, record.Killed: apiKeys,
		record.Delayed: {"verb", "resource", "namespace", "by"}, record.Broken: {"verb", "resource", "namespace"}, record.Expired: {"verb", "resource", "namespace"},
		record.Initializing: {"resource"}, record.Stale: {"resource"}, record.HeldCache: {"resource"}, record.Missing: {"object"}, record.TokenExpired: nil,
	}
	outsideEffects = map[record.Fault][]string{
		"": append([]string{"body"}, outsideKeys...), record.LostReply: outsideKeys, record.Killed: outsideKeys, record.TokenExpired: {"service"},
	}

	verbs   = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
	methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "LIST"}
)

// Call is the call that is hit, whose empty parts stand for any.
func (f Fault) Call() record.Call {
	return record.Call{Service: f.Service, Verb: f.Verb + f.Method, Resource: f.Resource + f.Path}
}

// NeedsSubject reports whether there is nothing to hit until the subject runs.
func (f Fault) NeedsSubject() bool {
	return f.Effect.Cuts() || f.Effect == record.Stale || f.Effect == record.TokenExpired && f.Service == ""
}

func (f *Fault) read(here place) error {
	effects, server := apiEffects, "the apiserver"
	if f.Service != "" {
		effects, server = outsideEffects, "a service"
	}
	allowed, known := effects[f.Effect]
	switch {
	case f.Service == "" && f.Method+f.Path != "":
		return here.errorf("method and path go with service; a call to the apiserver has verb and resource")
	case (f.Status == 0) == (f.Effect == ""):
		return here.errorf("a fault needs either a status, such as 403, or an effect")
	case !known:
		var names []string
		for _, effect := range slices.Sorted(maps.Keys(effects))[1:] {
			names = append(names, string(effect))
		}
		return here.at("effect").errorf("for %s, %s", server, yamlfile.Unknown("effect", string(f.Effect), names))
	}
	for _, key := range keys(f) {
		if key != "status" && key != "effect" && !slices.Contains(allowed, key) {
			return here.at(key).errorf("%s does not go with %s on %s, which takes %s", key, cmp.Or(string(f.Effect), "a status"), server,
				cmp.Or(strings.Join(allowed, ", "), "no other key"))
		}
	}
	return cmp.Or(f.By.check(here.at("by")), f.Object.check(here.at("object")), f.checkValues(here))
}

func (f *Fault) checkValues(here place) error {
	onWatch := f.Effect == record.Delayed || f.Effect.Cuts()
	switch f.Method = strings.ToUpper(f.Method); {
	case f.Effect == "" && (f.Status < 400 || f.Status > 599):
		return here.at("status").errorf("status must be from 400 to 599, not %d", f.Status)
	case f.Verb != "" && !slices.Contains(verbs, f.Verb):
		return here.at("verb").errorf("%s", yamlfile.Unknown("verb", f.Verb, verbs))
	case f.Method != "" && !slices.Contains(methods, f.Method):
		return here.at("method").errorf("%s", yamlfile.Unknown("method", f.Method, methods))
	case f.Path != "" && !strings.HasPrefix(f.Path, "/"):
		return here.at("path").errorf("path must begin with a slash")
	case onWatch && cmp.Or(f.Verb, "watch") != "watch":
		return here.at("verb").errorf("only a watch can be %s", f.Effect)
	case f.Nth < 0 || f.Times < 0:
		return here.errorf("nth and times count from 1")
	case f.Resource == "" && (f.Effect == record.Stale || f.Effect == record.HeldCache):
		return here.errorf("%s needs resource", f.Effect)
	case f.Object == "" && f.Effect == record.Missing:
		return here.errorf("missing needs object, such as \"Secret login\"")
	}
	return nil
}
