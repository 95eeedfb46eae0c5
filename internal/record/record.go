// Package record is what happened in one trial, as data on one clock. Steps write it, and rules read it.
package record

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// Time is how long after the start of its trial something happened. Zero stands for never.
type Time = time.Duration

// Record is one run of a trial. Its lists are in order of time, and its texts have marks in place of secrets.
type Record struct {
	Trial Trial
	// End is the moment up to which it is complete, and Fired when the fault first hit.
	End, Fired Time
	// Barred says that the run got nowhere, with no fault at work, after the subject was denied a permission.
	Barred bool `json:",omitempty"`
	// Given and Applied are the workload's objects, once they exist.
	Given, Applied []Ref
	// Remade take the place of Applied in the phase Remake.
	Remade []Ref `json:",omitempty"`
	// Needed, which have no UIDs, are the objects from which the subject's pods take variables and files.
	Needed []Ref `json:",omitempty"`
	// Victim is the child that has been deleted or changed.
	Victim   Ref `json:",omitzero"`
	Steps    []Step
	Requests []Request
	// Originals are the objects that have Versions, as they were before the subject started, if they existed.
	Originals []Version
	// Versions are those of the applied objects, of every resource that the subject writes, and of the resources outside.
	Versions  []Version
	Events    []Event
	Processes []Process
	// Retries come after End. They are the times at which the fault, put back, hit a new process of a subject that may have been backing off.
	Retries []Time `json:",omitempty"`
	// Stalls are the times in which the machine did not let the subject, or what it calls, run. They may overlap.
	Stalls []Period `json:",omitempty"`
}

// Period is a stretch of a trial's time.
type Period struct{ From, To Time }

// Ref names an object. A resource outside has no Resource, and a Kind such as "cloud network".
type Ref struct {
	Resource  string `json:",omitempty"`
	Kind      string
	Namespace string `json:",omitempty"`
	Name      string
	UID       types.UID
}

func (r Ref) String() string { return r.Kind + " " + r.Target() }

// Version is an object as it was from one moment on.
type Version struct {
	At Time
	Ref
	// Content is the object without its managed fields, and without those that Kubernetes' own controllers have set. A
	// Secret's values are digests.
	Content map[string]any `json:",omitempty"`
	// Gone marks an object's last state, seen as it vanished.
	Gone bool `json:",omitempty"`
	// Foreign marks an object that Kubernetes' own controllers have made.
	Foreign bool `json:",omitempty"`
	// Inferred marks a resource of a service, of which only the replies tell.
	Inferred bool `json:",omitempty"`
	// Done says that the workload's condition holds for an applied object, and WhyNot why it could not be evaluated.
	Done    bool       `json:",omitempty"`
	WhyNot  string     `json:",omitempty"`
	Secrets []Sighting `json:",omitempty"`
}

// Object gives access to the content, which must not be changed.
func (v Version) Object() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: v.Content}
}

// Sighting is a secret that stood where a mark now stands.
type Sighting struct {
	// Secret is its name, as in the mark.
	Secret string
	// Field is the top-level field of an object that held it, and Excerpt the text around the mark.
	Field   string `json:",omitempty"`
	Excerpt string
}

// Request is one call of the subject, to the apiserver or outside.
type Request struct {
	At Time
	Call
	// Target is the object's namespace and name, or the path and query of a call outside.
	Target string `json:",omitempty"`
	// Anonymous marks a create whose Target does not say which object it is for.
	Anonymous bool `json:",omitempty"`
	Status    int
	Injected  bool `json:",omitempty"`
	// AnyVersion marks a list that a cache may answer, and Cut a watch that the fault has ended.
	AnyVersion bool `json:",omitempty"`
	Cut        bool `json:",omitempty"`
	// Effect marks a write to a service that the service has carried out, a login aside.
	Effect bool `json:",omitempty"`
	// Denied says that the subject's roles do not allow it.
	Denied bool `json:",omitempty"`
	// Reply is the text of an injected refusal, or of the apiserver's own 403.
	Reply string `json:",omitempty"`
	// Program is the one that made it, if the subject has several.
	Program string `json:",omitempty"`
}

// Event is the last state of a Kubernetes Event that the subject wrote, at the time when it was first seen.
type Event struct {
	At              Time
	About           Ref
	Warning         bool `json:",omitempty"`
	Reason, Message string
	// Repeats is how many more times than once it has happened.
	Repeats int        `json:",omitempty"`
	Secrets []Sighting `json:",omitempty"`
}

// Process is one start of the subject.
type Process struct {
	Program string `json:",omitempty"`
	Began   Time
	// Exit is set if it ended without being told to.
	Exit *Exit `json:",omitempty"`
	// Output has the lines that follow the fault's first hit, and the last ones. Secrets were looked for in all of it.
	Output  []Line
	Secrets []Sighting `json:",omitempty"`
}

// Exit is how a process ended by itself.
type Exit struct {
	At           Time
	Code, Signal int
	// Flooded says that it was killed for writing too much.
	Flooded bool `json:",omitempty"`
	// Obituary says all that in words, with the end of the output.
	Obituary string
}

// Line is a line of output.
type Line struct {
	At   Time
	Text string
}

// Action is what a step does.
type Action string

// The actions.
const (
	// Inject puts the fault in place.
	Inject Action = "inject"
	// Start starts the subject, and waits until it watches the applied kinds.
	Start Action = "start"
	// Admit waits until the subject's start is over: its webhooks answer, and its watches are open.
	Admit Action = "admit"
	// Submit creates, updates or deletes the objects. If the fault keeps the subject's webhooks from letting that
	// through, it is held and lifted here.
	Submit Action = "submit"
	// Observe waits until the objects seem to be done, by no condition yet.
	Observe Action = "observe"
	// Fire waits for the fault to hit.
	Fire Action = "fire"
	// Hold leaves a lasting fault in place.
	Hold Action = "hold"
	// Cut ends the watches that have gone silent.
	Cut Action = "cut"
	// Rewind restarts the subject with a stale view, and leaves it time to act on that.
	Rewind Action = "rewind"
	// Lift ends the fault.
	Lift Action = "lift"
	// Resume waits until the subject watches again.
	Resume Action = "resume"
	// Mend waits until a child is put back, or the subject stops saying that all is well.
	Mend Action = "mend"
	// Reach waits until the objects are done, or gone.
	Reach Action = "reach"
	// Settle waits until the subject stops calling.
	Settle Action = "settle"
	// Converge waits for the end state.
	Converge Action = "converge"
	// Rest leaves the subject alone, to see whether it comes to rest.
	Rest Action = "rest"
)

// Step is an action as it was carried out.
type Step struct {
	Phase        Phase
	Action       Action
	Began, Ended Time
	// Obstacle is why a Submit has not been accepted.
	Obstacle string `json:",omitempty"`
}
