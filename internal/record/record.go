// Package record is what happened in one trial, as data on one clock. Steps write it, and rules read it.
package record

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// Time is how long after the start of its trial something happened. Zero stands for never.
type Time = time.Duration

// Record is one run of a trial. Its lists are in order of time, and its texts have placeholders in place of secrets.
type Record struct {
	// Name is the name of the trial.
	Name string
	// Faults are all that the trial's steps inject, in their order, whether or not the run came so far.
	Faults []Fault `json:",omitempty"`
	// Fault is the one of them that is being looked at, which About chooses. It is zero in a clean run.
	Fault       Fault `json:"-"`
	faultNumber int
	// End is the moment up to which the record is complete.
	End Time
	// StepsRun counts the steps of the trial that were begun.
	StepsRun int
	// BlockedByRBAC says that the subject was denied a permission, and that the run then made no progress although no fault was active.
	BlockedByRBAC bool `json:"Barred,omitempty"`
	// Given and Applied are the workload's objects, once they exist.
	Given, Applied []Ref
	// Remade take the place of Applied in the phase Remake.
	Remade []Ref `json:",omitempty"`
	// Copies are those of the applied objects in another namespace. They are among the Given too.
	Copies []Ref `json:",omitempty"`
	// Needed, which have no UIDs, are the objects from which the subject's pods take variables and files.
	Needed []Ref `json:",omitempty"`
	// DeclaresGeneration has the applied kinds whose schema has a status.observedGeneration. Only a clean run looks that up.
	DeclaresGeneration []string `json:",omitempty"`
	Steps              []Step
	Requests           []Request
	// Originals are the versions that recorded objects had before the subject started, for those that existed then, and those
	// with which given objects were created later.
	Originals []Version
	// Versions are those of the applied objects, of every resource that the subject writes, and of the resources outside.
	Versions  []Version
	Events    []Event
	Processes []Process
	// SpecChanges are the other specs that a sweep may try. Only the run that asks the apiserver about them has any.
	SpecChanges SpecChanges `json:",omitzero"`
	// Memory is how many bytes the plane's programs and the subject held at the end.
	Memory uint64 `json:",omitempty"`
	// InGo says that a program in Go was running as the subject at the end.
	InGo bool `json:",omitempty"`
	// SkipsTime says that the subject's idle time was skipped. WhyRealTime is why it could not be, if the terms allowed that.
	SkipsTime   bool   `json:",omitempty"`
	WhyRealTime string `json:",omitempty"`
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

// Title names the object in a sentence, without its namespace.
func (r Ref) Title() string { return strings.TrimSpace(r.Kind + " " + r.Name) }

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
	// Inferred marks a resource of a service, which is known only from the service's replies.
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

// Sighting is a place where a secret was found and replaced by a placeholder.
type Sighting struct {
	// Secret is the secret's name, as in the placeholder.
	Secret string
	// Field is the top-level field of the object that held it, and Excerpt is the text around the placeholder.
	Field   string `json:",omitempty"`
	Excerpt string
	// Doubtful says that it may be no secret: only its looks suggest a credential, or it is a word that any text may have.
	Doubtful bool `json:",omitempty"`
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
	// Summary says all that in words, with the end of the output.
	Summary string `json:"Obituary"`
}

// Line is a line of output.
type Line struct {
	At   Time
	Text string
}

// Action is what a step does, as rules look it up. A step that no rule reads has its own key as its action.
type Action string

// The actions that rules read. Their values are stored.
const (
	// Inject puts a fault in place, and Lift ends one.
	Inject Action = "inject"
	Lift   Action = "lift"
	// Start starts the subject, and waits until it watches the applied kinds.
	Start Action = "start"
	// Submit creates, updates or deletes the objects.
	Submit Action = "submit"
	// Notice waits until the subject has acted on a change to a service, of which it learns only when it next asks.
	Notice Action = "notice"
	// Observe waits until the objects seem to be done. It is used before a done condition has been chosen.
	Observe Action = "observe"
	// Hold leaves a lasting fault in place.
	Hold Action = "hold"
	// Resume waits until the subject watches again.
	Resume Action = "resume"
	// Mend waits until a child is put back, or the subject stops saying that all is well.
	Mend Action = "mend"
	// Recheck restarts a subject that has not put a child back, to see whether it needs that child.
	Recheck Action = "recheck"
	// PodsDown leaves the pods of a child down, to see whether the subject minds.
	PodsDown Action = "pods-down"
	// Reach waits until the objects are done, or gone.
	Reach Action = "reach"
	// Settle waits until the subject stops calling.
	Settle Action = "settle"
	// Converge waits for the end state of the clean runs.
	Converge Action = "converge"
	// Released deletes the given objects that have a finalizer of the subject's, and waits until they are gone.
	Released Action = "released"
	// Rest leaves the subject alone, to see whether it comes to rest.
	Rest Action = "rest"
)

// Step is an action as it was carried out.
type Step struct {
	Phase        Phase
	Action       Action
	Began, Ended Time
	// Skipped is how much of that time was skipped.
	Skipped time.Duration `json:",omitempty"`
	// Obstacle is why a Submit has not been accepted.
	Obstacle string `json:",omitempty"`
}
