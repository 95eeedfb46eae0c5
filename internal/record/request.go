package record

// Request is one call of the subject, to the apiserver or outside.
type Request struct {
	At Time
	Call
	// Target is the object's namespace and name, or the path and query of a call outside.
	Target string `json:",omitempty"`
	// Selector has the selectors of a list, a watch or a deletecollection, as in "labels app=web; fields spec.nodeName=a".
	Selector string `json:",omitempty"`
	// Informer marks a watch, and a list that fills a cache, as against a live list that a reconcile makes.
	Informer bool `json:",omitempty"`
	// DryRun marks a write that is only checked, and changes nothing.
	DryRun bool `json:",omitempty"`
	// Conditional marks a write that can lose to a competing one: it names a resourceVersion, or is a JSON Patch with a test.
	Conditional bool `json:",omitempty"`
	// Unversioned marks a write to the apiserver that names no resourceVersion. Only a change of a field that it tests can make it lose.
	Unversioned bool `json:",omitempty"`
	// Anonymous marks a create whose Target does not say which object it is for.
	Anonymous bool `json:",omitempty"`
	Status    int
	// Injected says that a fault has hit it, and Fault which of the record's, counted from 1.
	Injected bool `json:",omitempty"`
	Fault    int  `json:",omitempty"`
	// AnyVersion marks a list that a cache may answer, and Cut a watch that the fault has ended.
	AnyVersion bool `json:",omitempty"`
	Cut        bool `json:",omitempty"`
	// Effect marks a write that a service has carried out. A login does not count.
	Effect bool `json:",omitempty"`
	// Denied says that the subject's roles do not allow it.
	Denied bool `json:",omitempty"`
	// Reply is the error text of a refusal that a fault has caused, or of the apiserver's own 400, 403 or 422.
	Reply string `json:",omitempty"`
	// Program is the one that made it, if the subject has several.
	Program string `json:",omitempty"`
}

// Writes reports whether the request is meant to change something. A dry run is not.
func (r Request) Writes() bool { return r.Call.Writes() && !r.DryRun }
