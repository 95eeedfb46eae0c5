package record

// Phase is a part of a trial.
type Phase string

// The phases. Create includes the subject's start, and only a workload with updates has Update.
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

// Phases lists the phases of a clean run, in order.
func Phases() []Phase { return []Phase{Create, Update, Delete} }

// AllPhases also lists the phases that only trials have.
func AllPhases() []Phase { return []Phase{Create, Running, Update, Delete, Remake, Spec} }

// Goal is the word for an object that has reached the end of the phase, such as "done".
func (p Phase) Goal() string {
	return map[Phase]string{Create: "done", Update: "up to date", Delete: "gone"}[p.Like()]
}

// Like returns the phase of a clean run that ends in the same state.
func (p Phase) Like() Phase {
	if p == Running || p == Remake || p == Spec {
		return Create
	}
	return p
}
