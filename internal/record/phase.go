package record

import (
	"fmt"
	"slices"
	"strings"
)

// Phase is a part of a trial.
type Phase string

// The phases. Create includes the subject's start, and only a workload with updates has Update, which is their first step.
const (
	Create Phase = "create"
	Update Phase = "update"
	Delete Phase = "delete"
	// Running follows Create in a trial that disturbs objects that are done.
	Running Phase = "running"
	// Remake follows Delete in a trial that applies the objects a second time.
	Remake Phase = "remake"
	// Release follows Delete in a clean run whose subject has left a finalizer on a given object.
	Release Phase = "release"
)

// MaxUpdates is how many steps a workload's update may have.
const MaxUpdates = 5

// Updates lists the phases of those steps: update, update-2 and so on.
func Updates() []Phase {
	phases := []Phase{Update}
	for n := 2; n <= MaxUpdates; n++ {
		phases = append(phases, Phase(fmt.Sprint(Update, "-", n)))
	}
	return phases
}

// IsUpdate reports whether the phase is one of the Updates.
func (p Phase) IsUpdate() bool { return strings.HasPrefix(string(p), string(Update)) }

// Phases lists the phases that a clean run can have, in order.
func Phases() []Phase { return slices.Concat([]Phase{Create}, Updates(), []Phase{Delete}) }

// AllPhases also lists the phases that only trials have.
func AllPhases() []Phase {
	return slices.Concat([]Phase{Create, Running}, Updates(), []Phase{Delete, Remake, Spec})
}

// Goal is the word for an object that has reached the end of the phase, such as "done".
func (p Phase) Goal() string {
	if p.IsUpdate() {
		return "up to date"
	}
	return map[Phase]string{Create: "done", Delete: "gone"}[p.Like()]
}

// Past is the word for what has happened to the objects in a phase of a clean run, such as "deleted" or "updated-2".
func (p Phase) Past() string {
	verb, _, _ := strings.Cut(string(p), "-")
	return verb + "d" + string(p[len(verb):])
}

// Like returns the phase of a clean run that ends in the same state.
func (p Phase) Like() Phase {
	if p == Running || p == Remake || p == Spec {
		return Create
	}
	return p
}
