// Package stage checks cases on a control plane. A case is a suite's requirement, a scenario's, or a sweep's trial.
//
// A Stage owns a plane, and gives each case a Session with a new subject. It then gathers the evidence, cleans up and decides the
// outcome. A case that returns a Failure or a Crash has failed. Any other error is one of the set-up, and never a verdict.
package stage

import (
	"encoding/json"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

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

// Case is one thing to check on one subject.
type Case struct {
	// Suite is the name of the suite, the scenario or the workload. With a slash and Name it makes the id.
	Suite, Name string
	Level       Level
	Sentence    string
	Subject     *subjectfile.File
	// Evidence is the folder for its evidence, relative to Config.Out, with forward slashes.
	Evidence string

	Plane PlaneOptions
	// Needs are what the run must have, or the case is skipped.
	Needs []plane.Capability
	// Undeclared, if set, is an optional feature that the case is about and that the subject does not declare.
	Undeclared string
	// Cost is about how long it takes, to balance workers. Patience is added to the time that it may take.
	Cost, Patience time.Duration
	// IsPublic, if set, reports whether a value has a meaning of its own in the run, and so is no secret.
	IsPublic func(value string) bool

	Run func(*Session) error
	// Before are cases that are checked first, on the same plane, for Run to build on. If one does not pass, this one ends as that did.
	Before []*Case
	// Definition gives what a worker builds the case again from. It is nil for a suite's requirement, which goes by its id.
	Definition func() (json.RawMessage, error)
}

// PlaneOptions say what kind of plane a case needs. The cases of one Stage must agree on them.
type PlaneOptions struct {
	// APIServer is set if the subject is the plane's apiserver.
	APIServer bool
	// Network gives an envtest plane the stand-in for a cluster's network, and a watchdog. Controllers gives it the real controller manager.
	Network, Controllers bool
	// Pooled is for one of many planes that mostly wait, and that take one case after another. If one is lost, another takes its place.
	Pooled bool
	// AddToScheme, if set, teaches the Session's client more types.
	AddToScheme func(*runtime.Scheme) error
}

// ID is the id of the case's result.
func (c *Case) ID() string { return c.Suite + "/" + c.Name }
