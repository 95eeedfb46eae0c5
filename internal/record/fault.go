package record

import (
	"net/http"
	"slices"
	"time"
)

// Fault is one fault of a trial: what it is, where it was aimed, and when it did what.
type Fault struct {
	// Kind is its name, such as "refused". Rules go by its Traits, Status and Lag, and never by this.
	Kind string
	// Sentence says what goes wrong, as in "create pods is refused (403)".
	Sentence string
	Site
	Traits
	// Status is that with which it answers a call, and Lag how long it delays a watch.
	Status int           `json:",omitempty"`
	Lag    time.Duration `json:",omitempty"`
	// Injected is when it was put in place, Fired when it first hit, and Lifted when it was ended.
	Injected, Fired, Lifted Time
	// Victim is the child that it has deleted or changed.
	Victim Ref `json:",omitzero"`
}

// Site is where a fault is aimed.
type Site struct {
	// Place names the site in ids, as in create.patch-nodes.
	Place string
	Phase Phase
	Call  Call `json:",omitzero"`
	// Target narrows the fault to the requests with that Target. For objects whose names do not repeat, Nth narrows it to
	// the Nth of them, or for a create to that and all later ones.
	Target string `json:",omitempty"`
	Nth    int    `json:",omitempty"`
	// Object, which has no UID, is what the fault hits in place of a call. A child's Name has its namespace in it, and nothing that
	// differs from run to run. Field is the JSON pointer of what is changed in it.
	Object Ref    `json:",omitzero"`
	Field  string `json:",omitempty"`
	// Patch is the JSON Patch that gives the object another spec.
	Patch string `json:",omitempty"`
	// Own says that the subject makes the call with no object applied at all.
	Own bool `json:",omitempty"`
}

// Traits are what steps and rules need to know of a kind of fault.
type Traits struct {
	// Lasting says that it stands in the subject's way until it is lifted.
	Lasting bool `json:",omitempty"`
	// Prolonged says that it lasts for so long that a subject may stop trying.
	Prolonged bool `json:",omitempty"`
	// Withholds says that it takes a given object away.
	Withholds bool `json:",omitempty"`
	// HitsChild says that it deletes or changes an object that the subject has made.
	HitsChild bool `json:",omitempty"`
	// FailsPods says that it keeps the pods of a child from being Ready until it is lifted.
	FailsPods bool `json:",omitempty"`
	// Restarts says that it restarts the subject while that is at rest.
	Restarts bool `json:",omitempty"`
	// EndsWatches says that it ends the watches that are open.
	EndsWatches bool `json:",omitempty"`
	// ChangesSpec says that it breaks nothing, and has the trial try another spec. OfGiven says that this is a given object's.
	ChangesSpec, OfGiven bool `json:",omitempty"`
	// Upgrades says that an earlier build runs in place of the subject until it fires.
	Upgrades bool `json:",omitempty"`
	// Disputed, if set, is why careful maintainers may dispute that a subject must recover from it.
	Disputed string `json:",omitempty"`
}

// Narrow reports whether the fault spares some of the call's objects.
func (s Site) Narrow() bool { return s.Target != "" || s.Nth > 0 }

// InvitesGivingUp reports whether a subject may take the fault as final: it is a refusal, or an object is missing.
func (f Fault) InvitesGivingUp() bool { return f.Withholds || f.Status == http.StatusForbidden }

// Clean reports whether the trial has no fault.
func (r *Record) Clean() bool { return len(r.Faults) == 0 }

// About returns the record with one of its Faults, counted from 0, as its Fault.
func (r *Record) About(fault int) *Record {
	view := *r
	view.Fault, view.faultNumber = r.Faults[fault], fault+1
	return &view
}

// PerFault returns the record once for each fault that has fired, with that as its Fault. If none has, it returns the record once.
func (r *Record) PerFault() (views []*Record) {
	for i, f := range r.Faults {
		if f.Fired > 0 {
			views = append(views, r.About(i))
		}
	}
	switch {
	case len(views) > 0:
		return views
	case r.Clean():
		return []*Record{r}
	}
	return []*Record{r.About(0)}
}

// FiredBy reports whether the Fault had hit by a moment.
func (r *Record) FiredBy(at Time) bool { return r.Fault.Fired > 0 && r.Fault.Fired <= at }

// DisturbedBy reports whether, by a moment, the Fault had hit or the objects had been made a second time. No clean run does either.
func (r *Record) DisturbedBy(at Time) bool {
	remade, ok := r.Step(Remake, Submit)
	return r.FiredBy(at) || ok && remade.Began <= at
}

// LastFired returns the fault that was the last to fire by a moment.
func (r *Record) LastFired(at Time) (last Fault, ok bool) {
	for _, f := range r.Faults {
		if f.Fired > last.Fired && f.Fired <= at {
			last = f
		}
	}
	return last, last.Fired > 0
}

// Hits returns the requests that the Fault has hit.
func (r *Record) Hits() (hits []Request) {
	for _, request := range r.Requests {
		if request.Injected && request.Fault == r.faultNumber {
			hits = append(hits, request)
		}
	}
	return hits
}

// StepForFault returns the first step with an action that follows the injection of the Fault, in its phase.
func (r *Record) StepForFault(action Action) (Step, bool) {
	i := slices.IndexFunc(r.Steps, func(s Step) bool {
		return s.Phase == r.Fault.Phase && s.Action == action && s.Began >= r.Fault.Injected
	})
	if i < 0 {
		return Step{}, false
	}
	return r.Steps[i], true
}

// Lasted is how long the fault was at work, once it has been lifted.
func (f Fault) Lasted() time.Duration {
	if f.Fired == 0 || f.Lifted == 0 {
		return 0
	}
	return f.Lifted - f.Fired
}
