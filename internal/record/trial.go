package record

import (
	"fmt"
	"net/http"
	"strings"
)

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
)

// Phases lists those of a clean run, in order.
func Phases() []Phase { return []Phase{Create, Update, Delete} }

// AllPhases lists those that trials have too.
func AllPhases() []Phase { return []Phase{Create, Running, Update, Delete, Remake} }

// Goal words the end of the phase.
func (p Phase) Goal() string {
	return map[Phase]string{Create: "done", Update: "up to date", Delete: "gone"}[p.Like()]
}

// Like is the phase of a clean run that has the same end.
func (p Phase) Like() Phase {
	if p == Running || p == Remake {
		return Create
	}
	return p
}

// Fault is a way for a call, or an object, to go wrong.
type Fault string

// The faults.
const (
	Refused   Fault = "refused"
	Failing   Fault = "failing"
	Throttled Fault = "throttled"
	Conflict  Fault = "conflict"
	LostReply Fault = "lost-reply"
	Killed    Fault = "killed"
	Delayed   Fault = "delayed"

	// Missing hits a given object, and Deleted and Changed a child.
	Missing Fault = "missing"
	Deleted Fault = "deleted"
	Changed Fault = "changed"

	// These hit all open watches.
	Broken       Fault = "broken"
	Expired      Fault = "expired"
	Initializing Fault = "initializing"

	TokenExpired Fault = "token-expired"
	// Stale restarts the subject with a view from the past.
	Stale Fault = "stale"
	// HeldCache keeps the apiserver's watch cache of a resource from initializing. Only scenarios have it.
	HeldCache Fault = "held-cache"
)

// Lasting reports whether the fault stands in the subject's way until it is lifted.
func (f Fault) Lasting() bool { return f == Refused || f == Failing || f == Throttled || f == Missing }

// Status is that with which the fault answers a call, if it does.
func (f Fault) Status() int {
	return map[Fault]int{Refused: http.StatusForbidden, Failing: http.StatusInternalServerError, Throttled: http.StatusTooManyRequests, Conflict: http.StatusConflict}[f]
}

// Cuts reports whether the fault ends open watches.
func (f Fault) Cuts() bool { return f == Broken || f == Expired || f == Initializing }

// Drifts reports whether the fault tampers with a child.
func (f Fault) Drifts() bool { return f == Deleted || f == Changed }

// Once reports whether the fault hits one call only.
func (f Fault) Once() bool { return f == Conflict || f == LostReply || f == Killed }

// Trial says what goes wrong in a run of the workload. Without a Fault it is a clean run.
type Trial struct {
	// Name follows the workload's name and a slash in the id.
	Name  string
	Phase Phase `json:",omitempty"`
	Call  Call  `json:",omitzero"`
	Fault Fault `json:",omitempty"`
	// Place is the part of the name that says which call is hit, and when.
	Place string `json:",omitempty"`
	// Target narrows the fault to the requests with that Target. For objects whose names do not repeat, Nth narrows it to
	// the Nth of them, or for a create to that and all later ones.
	Target string `json:",omitempty"`
	Nth    int    `json:",omitempty"`
	// Object, which has no UID, is what the fault hits in place of a call. A child's Name has its namespace in it, and nothing that
	// differs from run to run. Field is the JSON pointer of what is changed in it.
	Object Ref    `json:",omitzero"`
	Field  string `json:",omitempty"`
	// Own says that the subject makes the call with no object applied at all.
	Own bool `json:",omitempty"`
	// Spared, if set, is why the level core leaves it out.
	Spared string `json:",omitempty"`
	// Idle is a clean run in which nothing is applied, and Long one in which the objects stay done for a while.
	Idle bool `json:",omitempty"`
	Long bool `json:",omitempty"`
	// Probe is a run before the clean ones, from which a done is chosen.
	Probe bool `json:",omitempty"`
}

// Narrow reports whether the fault spares some of the call's objects.
func (t Trial) Narrow() bool { return t.Target != "" || t.Nth > 0 }

// WholePlace is the Place of the trials that spare none.
func (t Trial) WholePlace() string {
	place, _, _ := strings.Cut(t.Place, "@")
	return place
}

// Clean reports whether there is no fault.
func (t Trial) Clean() bool { return t.Fault == "" }

// Aim words what the fault hits.
func (t Trial) Aim() string {
	call := strings.TrimSpace(t.Call.String() + " " + t.Target)
	switch {
	case t.Nth > 0:
		return fmt.Sprint(call, ", for object number ", t.Nth)
	case t.Object.Kind != "":
		return strings.TrimSpace(t.Object.String())
	case t.Fault.Cuts():
		return "each open watch"
	case t.Fault == TokenExpired && t.Call.Outside():
		return "the cloud's token"
	case t.Fault == TokenExpired:
		return "the API token"
	}
	return call
}

// Sentence says what goes wrong in the trial.
func (t Trial) Sentence() string {
	if t.Clean() {
		return "with no fault, the workload is done and can be deleted"
	}
	call := t.Aim()
	if t.Nth > 0 {
		call += ","
	} else if t.Fault == TokenExpired && !t.Call.Outside() {
		call += ", a minute after it has been renewed,"
	}
	return fmt.Sprintf(map[Fault]string{
		Refused:      "%s is refused (403)",
		Failing:      "%s fails (500)",
		Throttled:    "%s is throttled (429)",
		Conflict:     "%s meets a conflict (409), once",
		LostReply:    "%s is applied but its reply is lost, once",
		Killed:       "the subject is killed just after %s",
		Delayed:      "%s lags",
		Missing:      "%s is missing",
		Deleted:      "%s is deleted",
		Changed:      "%s is changed",
		Broken:       "%s goes silent and breaks",
		Expired:      "%s goes silent and expires (410)",
		Initializing: "%s expires (410), and at first nothing can be listed again (429)",
		TokenExpired: "%s expires",
		Stale:        "the subject is restarted, and %s shows the time of the deletion",
	}[t.Fault], call)
}
