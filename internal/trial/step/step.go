// Package step holds the steps of which trials are made, one to a file. A step is a struct that is written as YAML in a scenario. Its
// first field has the key that names the step, and the others are its options.
package step

import (
	"context"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// Step is one thing that a trial does, or waits for.
type Step interface {
	// Check refuses a scenario's step that could not work after the earlier ones, and notes what it does for the later ones.
	Check(*scenario.Checker) error
	Run(context.Context, *env.Env) error
}

// all returns a new step of each kind.
func all() []Step {
	return []Step{
		&Apply{},
		&Update{},
		&Patch{},
		&Delete{},
		&Inject{},
		&Lift{},
		&Cut{},
		&Subject{},
		&Watch{},
		&Command{},
		&CloudDelete{},
		&Wait{},
		&Expect{},
		&Always{},
		&Never{},
		&Match{},
		&NoMatch{},
		&Keep{},
		&Submit{},
		&Spec{},
		&Await{},
	}
}

// loader is a step that names files, or holds objects.
type loader interface {
	// load reads them in. here is the place of the step.
	load(here scenario.Place) error
}

// writer is a step that may write whole objects.
type writer interface {
	writes() []*unstructured.Unstructured
}

// observer is a step that changes nothing, and looks at what has happened since the step before it.
type observer interface{ observes() }

// Unmet is the error of a step whose assertion does not hold.
type Unmet struct {
	Want, Got string
	// Diff, if set, shows the difference line by line.
	Diff string
}

func (u Unmet) Error() string { return "want " + u.Want + ", got " + u.Got }

// Key returns the one that names a step.
func Key(s Step) string { return keysOf(s)[0] }

// keysOf lists a step's key, and then those of its options.
func keysOf(s Step) (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(s).Elem()) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

// byKey returns a new step of a kind, or nil.
func byKey(key string) Step {
	for _, s := range all() {
		if Key(s) == key {
			return s
		}
	}
	return nil
}

// Types returns the struct of each kind of step.
func Types() (structs []reflect.Type) {
	for _, s := range all() {
		structs = append(structs, reflect.TypeOf(s).Elem())
	}
	return structs
}
