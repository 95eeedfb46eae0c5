package scenario

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/record"
)

// Fault says what goes wrong, and for which calls or which object. A key that is left out stands for any.
type Fault struct {
	// Verb chooses calls to the apiserver by their verb.
	Verb string `yaml:"verb,omitempty"`
	// Resource chooses them by their resource, such as secrets, pods/eviction or widgets.example.com/status.
	Resource string `yaml:"resource,omitempty"`
	// Namespace chooses them by the object's namespace.
	Namespace string `yaml:"namespace,omitempty"`
	// Name chooses them by the object's name.
	Name string `yaml:"name,omitempty"`

	// Service chooses calls to one of the file's services, or to one of the fake OpenStack's.
	Service string `yaml:"service,omitempty"`
	// Method chooses them by their HTTP method.
	Method string `yaml:"method,omitempty"`
	// Path chooses them by their path.
	Path string `yaml:"path,omitempty"`

	// Target narrows the fault to the calls for one object, by namespace/name or by path.
	Target string `yaml:"target,omitempty"`
	// Nth narrows the fault to the calls for the nth object.
	Nth int `yaml:"nth,omitempty"`
	// Times is how many calls are hit.
	Times int `yaml:"times,omitempty"`
	// Own says that the subject makes the call even with nothing applied, as during its start.
	Own bool `yaml:"own,omitempty"`

	// Status is the HTTP status with which the calls are answered.
	Status int `yaml:"status,omitempty"`
	// Body is the text of a service's reply.
	Body string `yaml:"body,omitempty"`
	// Effect is the kind of fault, in place of a status.
	Effect string `yaml:"effect,omitempty"`
	// By is how long a watch is delayed.
	By Time `yaml:"by,omitempty"`
	// Object is the one that goes missing, or is deleted or changed: a kind and a name.
	Object Pattern `yaml:"object,omitempty"`
	// Field is the JSON pointer of what is changed in the object.
	Field string `yaml:"field,omitempty"`

	// Patch is a JSON Patch, as text, that gives the object another spec.
	Patch string `yaml:"patch,omitempty"`
	// Then lists more such patches, with which the object is changed one after another.
	Then []string `yaml:"then,omitempty"`
	// CutLater says that a later step cut ends the watches that the fault silences.
	CutLater bool `yaml:"-"`
}

// The verbs of the apiserver, and the methods of other servers.
var (
	Verbs   = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
	Methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "LIST", record.TCP}
)

// FaultOn returns a fault that hits a call.
func FaultOn(call record.Call) Fault {
	if call.Outside() {
		return Fault{Service: call.Service, Method: call.Verb, Path: call.Resource}
	}
	return Fault{Verb: call.Verb, Resource: call.Resource}
}

// Call is the call that is hit, whose empty parts stand for any.
func (f Fault) Call() record.Call {
	return record.Call{Service: f.Service, Verb: f.Verb + f.Method, Resource: f.Resource + f.Path}
}

// Patches lists Patch and Then.
func (f Fault) Patches() []string { return append([]string{f.Patch}, f.Then...) }

// Keys lists those that have a value.
func (f Fault) Keys() (set []string) {
	for field, value := range reflect.ValueOf(f).Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "-" && !value.IsZero() {
			set = append(set, key)
		}
	}
	return set
}

// String gives the fault as it is written in a file.
func (f Fault) String() string {
	text, _ := yaml.Marshal(struct { // it has nothing but texts and numbers
		Fault Fault `yaml:"fault,flow"`
	}{f})
	return strings.TrimSpace(strings.TrimPrefix(string(text), "fault:"))
}

// CheckValues refuses a value that no kind of fault takes.
func (f *Fault) CheckValues(here Place) error {
	f.Method = strings.ToUpper(f.Method)
	switch {
	case f.Effect == "" && (f.Status < 400 || f.Status > 599):
		return here.At("status").Errorf("status must be from 400 to 599, not %d", f.Status)
	case f.Verb != "" && !slices.Contains(Verbs, f.Verb):
		return here.At("verb").Errorf("%s", yamlfile.Unknown("verb", f.Verb, Verbs))
	case f.Method != "" && !slices.Contains(Methods, f.Method):
		return here.At("method").Errorf("%s", yamlfile.Unknown("method", f.Method, Methods))
	case f.Path != "" && !strings.HasPrefix(f.Path, "/"):
		return here.At("path").Errorf("path must begin with a slash")
	case f.Nth < 0 || f.Times < 0:
		return here.Errorf("nth and times count from 1")
	}
	return cmp.Or(f.By.Check(here.At("by")), f.Object.Check(here.At("object")))
}
