package record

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
)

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
