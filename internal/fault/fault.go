// Package fault holds the kinds of fault, one to a file. Each says where it can really happen, and how it is put in place.
package fault

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/input/otherspec"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/timing"
	"github.com/telltale/telltale/internal/trial/env"
)

// Kind is one way in which a call, or an object, goes wrong.
type Kind struct {
	// Name is the effect in a scenario, and ends the ids of its trials.
	Name string
	record.Traits
	// Status is that with which it answers a call, if it does.
	Status int
	// NeedsSubject says that there is nothing to hit until the subject runs.
	NeedsSubject bool
	// Cost is about how long a trial with it waits if all is well.
	Cost time.Duration
	// Fits, if set, has the planner try it on each call for which it returns true. services are the names of the workload's.
	Fits func(call record.Call, services []string) bool
	// CanHit, if set, says which requests to the apiserver it hits. It is tried only on a call that had one in both clean runs.
	CanHit func(record.Request) bool

	// sentence says what goes wrong. %[1]s stands for what is hit, and %[2]d for the status.
	sentence string
	// target words what is hit, if that is no call and no object.
	target string
	// lag is by how much it delays a watch, unless the fault has the key by.
	lag time.Duration
	// apiKeys and outsideKeys are the keys that it takes on the apiserver and on other servers. It does not exist where they are nil.
	apiKeys, outsideKeys []string
	// onTCP says that it is for a service that is not called over HTTP. No other kind is.
	onTCP bool
	// hitsAPIServer says that it hits the apiserver itself, which may then be the subject. Other kinds hit a controller.
	hitsAPIServer bool
	// check, if set, refuses a scenario's fault that could not work.
	check  func(*scenario.Fault, *scenario.Checker, scenario.Place) error
	inject func(context.Context, *env.Env, *env.Fault) error
}

// Kinds lists them all. Of those that fit calls, the likeliest to find something come first.
func Kinds() []*Kind {
	return []*Kind{
		Refused,
		Killed,
		LostReply,
		Conflict,
		Failing,
		Delayed,
		Throttled,
		Outage,
		Unreachable,
		Cut,
		Hanging,
		Missing,
		Deleted,
		Changed,
		Unready,
		CrashLooping,
		Pending,
		PodDeleted,
		Restarted,
		Broken,
		Expired,
		Initializing,
		Stale,
		Foreground,
		Down,
		Namesake,
		Namespace,
		LongName,
		Foreign,
		HeldCache,
		APIToken,
		CloudToken,
		Hour,
		Upgraded,
		OtherSpec,
	}
}

// Of returns the kind of a fault, or nil if the server that it is aimed at has no such effect.
func Of(spec scenario.Fault) *Kind {
	for _, k := range Kinds() {
		if k.Name == cmp.Or(spec.Effect, Refused.Name) && k.keysFor(spec) != nil {
			return k
		}
	}
	return nil
}

func (k *Kind) keysFor(spec scenario.Fault) []string {
	if spec.Service != "" {
		return k.outsideKeys
	}
	return k.apiKeys
}

// Target words what a fault hits.
func Target(spec scenario.Fault) string {
	call := strings.Join(strings.Fields(spec.Call().String()+" "+cmp.Or(spec.Target, path.Join(spec.Namespace, spec.Name))), " ")
	switch k := Of(spec); {
	case spec.Nth > 0:
		return fmt.Sprint(call, ", for object number ", spec.Nth)
	case spec.Object != "":
		return strings.TrimSuffix(string(spec.Object), " *")
	case k.target != "" && spec.Resource == "":
		return k.target
	}
	return cmp.Or(call, "any call")
}

// Describe returns what a record says of a fault before it is injected. place names it in ids.
func Describe(spec scenario.Fault, phase record.Phase, place string, factor timing.Factor) record.Fault {
	k, target := Of(spec), Target(spec)
	if spec.Nth > 0 {
		target += ","
	}
	f := record.Fault{
		Kind: k.Name, Traits: k.Traits, Status: cmp.Or(spec.Status, k.Status),
		Site: record.Site{Place: place, Phase: phase, Call: spec.Call(), Target: spec.Target, Nth: spec.Nth, Field: spec.Field, Own: spec.Own},
	}
	f.Sentence = fmt.Sprintf(k.sentence, target, f.Status)
	if spec.Patch != "" {
		f.Patch = otherspec.Join(spec.Patches())
		f.Sentence += " to have " + otherspec.Describe(f.Patch)
	}
	if k.lag > 0 {
		f.Lag = factor.Scale(spec.By.Or(k.lag))
	}
	return f
}

// Inject puts a fault in place.
func Inject(ctx context.Context, e *env.Env, f *env.Fault) error {
	return Of(f.Spec).inject(ctx, e, f)
}
