package sweep

import (
	"maps"
	"path"
	"slices"

	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file plans the trials that do more than make one call go wrong.

// cleanRuns are the two from which a plan is made, and what they have taught.
type cleanRuns struct {
	first, second *record.Record
	*judge.Baseline
}

// both reports whether each run has a request in a phase, or with none in any, that passes a test.
func (c cleanRuns) both(phase record.Phase, test func(record.Request) bool) bool {
	has := func(r *record.Record) bool {
		began, ended := r.Span(phase)
		return slices.ContainsFunc(r.Requests, func(request record.Request) bool {
			return (phase == "" || request.At >= began && request.At <= ended) && test(request)
		})
	}
	return has(c.first) && has(c.second)
}

// phases are those that the trials go through.
func (c cleanRuns) phases() []record.Phase {
	return slices.DeleteFunc(record.Phases(), func(phase record.Phase) bool {
		began, _ := c.first.Span(phase)
		return began == 0 || phase == record.Delete && c.Hangs
	})
}

func (p *plan) disturb(c cleanRuns) {
	taken := map[string]bool{}
	p.dependencies(c, taken)
	p.children(c, taken)
	p.watches(c)
	p.tokens(c)
	if slices.Contains(c.phases(), record.Delete) {
		p.remakes(c)
	}
}

func (p *plan) try(t record.Trial, what string) {
	t.Place = string(t.Phase) + "." + what
	t.Name = t.Place + "." + string(t.Fault)
	p.trials = append(p.trials, t)
}

// slugOf names an object in ids. name may have a namespace before it.
func slugOf(kind, name string, taken map[string]bool) string {
	return unique(printable.Slug(kind+" "+path.Base(name)), kind+" "+name, taken)
}

// dependencies has each given object that the subject reads go missing. Without some, there would be no subject or no objects.
func (p *plan) dependencies(c cleanRuns, taken map[string]bool) {
	read := map[string]record.Ref{}
	for _, given := range c.first.Given {
		given.UID = ""
		ground := given.Resource == "namespaces" || given.Kind == "CustomResourceDefinition" || slices.Contains(c.first.Needed, given)
		if !ground && c.both("", func(request record.Request) bool {
			return request.Resource == given.Resource && (request.Follows() || request.Verb == "get" && request.Target == given.Target())
		}) {
			read[given.Resource+" "+given.Target()] = given
		}
	}
	chosen := samples(slices.Collect(maps.Keys(read)), c.first.Applied)
	p.drop(alikeObjects, 3*(len(read)-len(chosen)))
	for _, key := range chosen {
		object := read[key]
		slug := slugOf(object.Kind, object.Target(), taken)
		p.try(record.Trial{Phase: record.Create, Fault: record.Missing, Object: object}, slug)
		deleted, _ := c.first.Span(record.Delete)
		if slices.ContainsFunc(c.first.Until(deleted), func(v record.Version) bool {
			return v.Going() && v.Resource == object.Resource && v.Target() == object.Target()
		}) {
			continue // the subject has used it up
		}
		p.try(record.Trial{Phase: record.Running, Fault: record.Missing, Object: object}, slug)
		if slices.Contains(c.phases(), record.Delete) {
			p.try(record.Trial{Phase: record.Delete, Fault: record.Missing, Object: object}, slug)
		}
	}
}

// children deletes and changes each child. Where names do not repeat from run to run, one child stands for its kind.
func (p *plan) children(c cleanRuns, taken map[string]bool) {
	of := func(r *record.Record) (map[string]record.Version, record.Time) {
		settled, _ := r.Step(record.Create, record.Settle)
		byName := map[string]record.Version{}
		for _, child := range slices.Backward(c.Children(r, settled.Ended)) {
			if child.Resource != "" {
				byName[child.Kind+" "+nameOf(c, child)] = child
			}
		}
		return byName, settled.Ended
	}
	first, at := of(c.first)
	second, _ := of(c.second)
	maps.DeleteFunc(first, func(key string, child record.Version) bool {
		why := judge.MayBeLeft(c.first, child, at)
		if why != "" {
			p.drop(why, 1)
		}
		return why != "" || second[key].Kind == ""
	})
	chosen := samples(slices.Collect(maps.Keys(first)), c.first.Applied)
	p.drop(alikeObjects, len(first)-len(chosen))
	for _, key := range chosen {
		child := first[key]
		t := record.Trial{Phase: record.Running, Fault: record.Deleted, Object: record.Ref{Resource: child.Resource, Kind: child.Kind, Name: nameOf(c, child)}}
		slug := slugOf(child.Kind, t.Object.Name, taken)
		p.try(t, slug)
		if t.Fault, t.Field, t.Spared = record.Changed, judge.Changeable(child, second[key]), disputedAsk; t.Field != "" {
			p.try(t, slug)
		}
	}
}

func nameOf(c cleanRuns, child record.Version) string {
	if c.Norms[record.Create].Nameless[child.Kind] {
		return ""
	}
	return state.NameOf(child.Object())
}

// watches ends all open watches at once, as a restart of the apiserver does, just as the objects change.
func (p *plan) watches(c cleanRuns) {
	if !c.both(record.Create, func(request record.Request) bool { return request.Verb == "watch" && c.Own.Has(request) }) {
		return
	}
	for _, phase := range c.phases() {
		for _, fault := range []record.Fault{record.Broken, record.Expired, record.Initializing} {
			t := record.Trial{Phase: phase, Fault: fault}
			if phase != record.Create && fault != record.Expired { // what a relist makes of a missed change differs by phase
				t.Spared = sameResume
			}
			p.try(t, "watches")
		}
	}
}

// tokens lets the cloud's token expire, and that of a pod. Clusters commonly stretch the life of that to a year.
func (p *plan) tokens(c cleanRuns) {
	for _, phase := range c.phases() {
		if c.both(phase, func(request record.Request) bool {
			return request.Service != "" && request.Service != record.Identity && !slices.Contains(c.Services, request.Service)
		}) {
			p.try(record.Trial{Phase: phase, Fault: record.TokenExpired, Call: record.Call{Service: record.Identity}}, "cloud")
		}
	}
	if c.Deployed {
		p.try(record.Trial{Phase: record.Create, Fault: record.TokenExpired, Spared: disputedAsk}, "apiserver")
	}
}

// remakes makes the objects again while the subject's view of one kind is behind: an applied one, or that of a child.
func (p *plan) remakes(c cleanRuns) {
	_, created := c.first.Span(record.Create)
	applied := map[string]bool{}
	for _, child := range c.Children(c.first, created) {
		applied[child.Resource] = false
	}
	for _, object := range c.first.Applied {
		applied[object.Resource] = true
	}
	destroys, taken := c.both(record.Delete, func(request record.Request) bool { return request.Removes() && !c.Own.Has(request) }), map[string]bool{}
	for _, resource := range slices.Sorted(maps.Keys(applied)) {
		watch, list := record.Call{Verb: "watch", Resource: resource}, record.Call{Verb: "list", Resource: resource}
		if !c.both("", func(request record.Request) bool { return request.Call == watch }) {
			continue
		}
		p.try(record.Trial{Phase: record.Remake, Fault: record.Delayed, Call: watch}, unique(watch.Slug(), watch.String(), taken))
		if !applied[resource] || !destroys {
			continue
		}
		if c.both("", func(request record.Request) bool { return request.Call == list && request.AnyVersion }) {
			p.try(record.Trial{Phase: record.Remake, Fault: record.Stale, Call: list}, unique(list.Slug(), list.String(), taken))
		} else {
			p.drop(neverStale, 1)
		}
	}
}
