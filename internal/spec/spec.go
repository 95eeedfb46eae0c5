// Package spec is what suites are written in, and decides the outcome of each requirement.
//
// A Stage owns a plane. For each requirement it starts the subject afresh, proves it ready with the suite's canary, and
// hands a Scene to the requirement. A failed assertion is the subject's failure; anything else that goes wrong is an
// error of the set-up, and never a verdict.
package spec

import (
	"encoding/json"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/plane"
)

// Level says how much is asked of a subject.
type Level string

// The levels. A strict run includes the core requirements.
const (
	Core   Level = "core"
	Strict Level = "strict"
)

// Check refuses a level that is neither.
func (l Level) Check() error {
	if l != Core && l != Strict {
		return errors.New(yamlfile.Unknown("level", string(l), []string{string(Core), string(Strict)}))
	}
	return nil
}

// What a requirement can need of the subject, besides the capabilities of a plane.
const (
	// OwnProcess is needed to restart the subject, read its output, or have it reach a server on loopback.
	OwnProcess plane.Capability = "a subject that telltale starts itself"
	// KnownUser is needed to find the subject's requests in the audit log.
	KnownUser plane.Capability = "the subject's API user (the key user of a deployed subject's file)"
)

// Suite is the requirements of one contract.
type Suite struct {
	Name string
	// APIServer is set if the subject is the plane's apiserver. The next four fields are for controllers only.
	APIServer bool
	// Kind is what the controller acts on.
	Kind schema.GroupVersionKind
	// AppliedKinds are all that a scenario gives it to act on, Kubernetes' own included.
	AppliedKinds []schema.GroupVersionKind
	// Canary creates an object that any working subject touches, and returns a test of whether it has. It is called
	// before the subject starts, and what it creates is gone before the requirement begins.
	Canary func(s *Scene) (answered func() bool)
	// Describe, if set, words the status of an object of Kind for the timeline.
	Describe func(object *unstructured.Unstructured) string
	// AddToScheme, if set, teaches the Scene's client the suite's own types.
	AddToScheme func(*runtime.Scheme) error
	// Stepped is set for a sweep or a scenario. Its requirements start the subject themselves, with Subject.Launch, and an envtest
	// plane gets the stand-in for a network. Controllers gives it the real controller manager too.
	Stepped, Controllers bool
	// IsPublic, if set, reports whether a value has a meaning of its own in the run, and so is no secret.
	IsPublic func(value string) bool
	// Needs are those of every requirement.
	Needs        []plane.Capability
	Requirements []Requirement
}

// Requirement is one sentence that must hold.
type Requirement struct {
	// Name follows the suite's name and a slash in the id, which never changes.
	Name     string
	Level    Level
	Sentence string
	// Why says what goes wrong for a user if it does not hold.
	Why   string
	Needs []plane.Capability
	// Undeclared, if set, names the optional feature that the requirement is about if the subject does not declare it,
	// and otherwise returns "".
	Undeclared func(*subjectfile.File) string
	// Stalls is set if the fault may keep a subject from all other work, so that its silence afterwards is no hang.
	Stalls bool
	// Starting, if set, is called again and again while a controller starts, with the evidence recorded from its launch.
	// It may fail a subject that would otherwise merely never become ready.
	Starting func(s *Scene)
	// Cost is about how long it takes against the reference, to balance workers. Zero means half a second.
	Cost time.Duration
	// Patience is added to the time that a requirement may take.
	Patience time.Duration
	Run      func(s *Scene)
	// Trial is set for a sweep's, which is judged later.
	Trial bool
	// Recipe is set in a requirement that is in no catalog, and gives what a worker builds it again from.
	Recipe func() (json.RawMessage, error)
}

// Case is one requirement to check on one subject.
type Case struct {
	Suite       *Suite
	Requirement *Requirement
	Subject     *subjectfile.File
	// Evidence is the folder for its evidence, relative to Config.Out, with forward slashes.
	Evidence string
}

// ID is the requirement's id.
func (c Case) ID() string { return c.Suite.ID(c.Requirement) }

// ID is the id of one of the suite's requirements.
func (s *Suite) ID(r *Requirement) string { return s.Name + "/" + r.Name }

// Cases pairs each of the suite's requirements with a subject.
func (s *Suite) Cases(file *subjectfile.File) []Case {
	var cases []Case
	for i := range s.Requirements {
		cases = append(cases, Case{Suite: s, Requirement: &s.Requirements[i], Subject: file})
	}
	return cases
}

// Catalog lists the ids of the suites, to check subject files against.
func Catalog(suites []Suite) subjectfile.Catalog {
	catalog := subjectfile.Catalog{}
	for i := range suites {
		for _, c := range suites[i].Cases(nil) {
			catalog[c.Suite.Name] = append(catalog[c.Suite.Name], c.ID())
		}
	}
	return catalog
}
