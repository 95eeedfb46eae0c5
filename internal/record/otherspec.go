package record

import "slices"

// This file has what a record says of specs other than the sample's.

// Spec is the phase of a trial that tries another spec.
const Spec Phase = "spec"

// The stages of such a trial, in order. Each is one step, which writes the objects and then waits.
const (
	// CreateOther creates the objects with the other spec, and DeleteOther deletes them again.
	CreateOther Action = "create-other"
	DeleteOther Action = "delete-other"
	// CreateSample creates them as the workload has them.
	CreateSample Action = "create-sample"
	// ChangeToOther gives those objects the other spec, and ChangeBack the sample's again.
	ChangeToOther Action = "change"
	ChangeBack    Action = "change-back"
	// ChangeUnderFault makes the next of those two changes while a fault on a call is in place. That stage then only waits for the recovery.
	ChangeUnderFault Action = "change-under-fault"
)

// ChangesSpec reports whether a stage is one of the two changes.
func (a Action) ChangesSpec() bool { return a == ChangeToOther || a == ChangeBack }

// OtherSpec returns the fault that says which spec a trial tries. It is zero in any other trial.
func (r *Record) OtherSpec() Fault {
	if i := slices.IndexFunc(r.Faults, func(f Fault) bool { return f.ChangesSpec }); i >= 0 {
		return r.Faults[i]
	}
	return Fault{}
}

// SpecChange is one way in which a spec can differ from the sample's.
type SpecChange struct {
	// Object is the kind and the name of the object, and Patch a JSON Patch for its file. Both are empty for the workload's update.
	Object, Patch string `json:",omitempty"`
	// Field is a path such as persistence.storage, and How a word such as removed.
	Field, How string
	// Variant tells apart the changes of a field that have the same How, such as the values of an enum.
	Variant string `json:",omitempty"`
	// Given says that the object is a given one.
	Given bool `json:",omitempty"`
	// Rank is lower for a change that is likelier to find something.
	Rank int
	// NoCreate and NoUpdate say that an object cannot be created with this spec, or changed to it.
	NoCreate, NoUpdate bool `json:",omitempty"`
}

// SpecChanges are those that a sweep may try.
type SpecChanges struct {
	All []SpecChange
	// PastLimit counts the further changes that the schema allows.
	PastLimit int `json:",omitempty"`
}
