package record

// This file has what a record says of the other things that happen to an object: other deletions, a copy in another namespace, and a long name.

// HoldFinalizer is the finalizer with which a trial keeps the applied objects from going.
const HoldFinalizer = "telltale.example.com/hold"

// The actions of such trials. Their values are stored.
const (
	// Collect has the children of held objects deleted, as in a foreground deletion.
	Collect Action = "collect"
	// Copy creates the workload's objects in another namespace too. DeleteCopy deletes the applied ones there, and DeleteNamespace all.
	Copy            Action = "copy"
	DeleteCopy      Action = "delete-copy"
	DeleteNamespace Action = "delete-namespace"
	// Rename creates the applied objects, the last with the longest name that it can have.
	Rename Action = "rename"
	// Yield leaves a child to another controller, and then deletes the applied objects.
	Yield Action = "yield"
)

// CutShort reports whether a phase was begun although the objects had never been done.
func (r *Record) CutShort(phase Phase) bool {
	submit, submitted := r.Step(phase, Submit)
	_, awaited := r.Step(Create, Reach)
	return submitted && !awaited && phase != Create && r.FiredBy(submit.Began) && r.Fault.Phase == Create
}
