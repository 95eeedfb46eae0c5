// Package conformance is what the three suites are written in. Sweeps and scenarios do not use it.
//
// For each requirement it starts the subject afresh, proves it ready with the suite's canary, and hands a Scene to the requirement.
// A failed assertion is the subject's failure. Anything else that goes wrong is an error of the set-up, and never a verdict.
package conformance

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/stage"
)

// The levels, and what a requirement can need of the subject.
const (
	Core       = stage.Core
	Strict     = stage.Strict
	OwnProcess = stage.OwnProcess
	KnownUser  = stage.KnownUser
)

// Suite is the requirements of one contract.
type Suite struct {
	Name string
	// APIServer is set if the subject is the plane's apiserver. The next four fields are for controllers only.
	APIServer bool
	// Kind is what the controller acts on.
	Kind schema.GroupVersionKind
	// Canary creates an object that any working subject touches, and returns a test of whether it has. It is called
	// before the subject starts, and what it creates is gone before the requirement begins.
	Canary func(s *Scene) (answered func() bool)
	// Describe, if set, words the status of an object of Kind for the timeline.
	Describe func(object *unstructured.Unstructured) string
	// AddToScheme, if set, teaches the Scene's client the suite's own types.
	AddToScheme func(*runtime.Scheme) error
	// Needs are those of every requirement.
	Needs        []plane.Capability
	Requirements []Requirement
}

// Requirement is one sentence that must hold.
type Requirement struct {
	// Name follows the suite's name and a slash in the id, which never changes.
	Name     string
	Level    stage.Level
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
	Run  func(s *Scene)
}

// ID is the id of one of the suite's requirements.
func (s *Suite) ID(r *Requirement) string { return s.Name + "/" + r.Name }

// Cases pairs each of the suite's requirements with a subject.
func (s *Suite) Cases(file *subjectfile.File) (cases []*stage.Case) {
	for i := range s.Requirements {
		r := &s.Requirements[i]
		c := &stage.Case{
			Suite: s.Name, Name: r.Name, Level: r.Level, Sentence: r.Sentence, Subject: file, Needs: slices.Concat(s.Needs, r.Needs), Cost: r.Cost,
			Plane: stage.PlaneOptions{APIServer: s.APIServer, AddToScheme: s.AddToScheme},
			Run:   func(session *stage.Session) error { return s.check(session, r) },
		}
		if r.Undeclared != nil && file != nil {
			c.Undeclared = r.Undeclared(file)
		}
		cases = append(cases, c)
	}
	return cases
}

// Find returns the case of the requirement with an id, or nil.
func Find(suites []Suite, id string, file *subjectfile.File) *stage.Case {
	for i := range suites {
		for _, c := range suites[i].Cases(file) {
			if c.ID() == id {
				return c
			}
		}
	}
	return nil
}

// Catalog describes the suites, to check subject files against.
func Catalog(suites []Suite) subjectfile.Catalog {
	catalog := subjectfile.Catalog{}
	for _, suite := range suites {
		entry := subjectfile.Suite{APIServer: suite.APIServer}
		for _, c := range suite.Cases(nil) {
			entry.IDs = append(entry.IDs, c.ID())
		}
		catalog[suite.Name] = entry
	}
	return catalog
}
