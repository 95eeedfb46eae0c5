package analysis

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// This file finds what a subject's timers do to objects that are done.

// TimerEffect is something that a subject keeps doing while nothing else happens.
type TimerEffect struct {
	// Object is the last one that it was done to, and Times how often it was done to that or, if they pile up, how many more there are.
	Object record.Ref
	Times  int
}

// TimerEffects are those of a time at rest.
type TimerEffects struct {
	// Rolled are children whose pods are replaced, and PiledUp the kinds of which there are ever more.
	Rolled, PiledUp []TimerEffect
	// Others are objects that the subject has not made, and Statuses its applied objects.
	Others, Statuses []TimerEffect
}

const (
	// leastRepeats tells what a timer does from something that the subject does late, but once.
	leastRepeats = 2
	// leastGrowth is how many more objects of a kind there must be. Half as many must come in the second half of the time.
	leastGrowth = 4
)

// TimerEffectsIn returns those of a long time at rest.
func (b *Baseline) TimerEffectsIn(r *record.Record, rest record.Step) TimerEffects {
	all := b.repeatsIn(r, rest, func(times []record.Time) bool { return len(times) >= leastRepeats })
	all.PiledUp = b.piledUp(r, rest)
	return all
}

// LoopsIn returns those of a short time after the objects are done. The subject may still be finishing its work then, so only what goes
// on without end counts. Objects that come slowly may be a history that is kept to a limit, which only a long time at rest can show.
func (b *Baseline) LoopsIn(r *record.Record, watched record.Period) TimerEffects {
	rest := record.Step{Began: watched.From, Ended: watched.To}
	all := b.repeatsIn(r, rest, func(times []record.Time) bool { return endless(times, watched.To) })
	all.PiledUp = slices.DeleteFunc(b.piledUp(r, rest), func(e TimerEffect) bool {
		var made []record.Time
		seen := map[types.UID]bool{}
		for _, v := range r.Until(watched.To) {
			if v.Kind == e.Object.Kind && !seen[v.UID] && v.At > watched.From {
				made = append(made, v.At)
			}
			seen[v.UID] = true
		}
		return (watched.To-watched.From)/time.Duration(e.Times) > b.Hold || !endless(made, watched.To)
	})
	return all
}

// repeatsIn returns the changes in a step that pass a test of their times.
func (b *Baseline) repeatsIn(r *record.Record, rest record.Step, counts func([]record.Time) bool) TimerEffects {
	bySubject := Authorship(r, rest.Ended)
	existed := map[types.UID]bool{}
	for _, original := range r.Originals {
		existed[original.UID] = true
	}
	rolled, others, statuses := map[record.Ref][]record.Time{}, map[record.Ref][]record.Time{}, map[record.Ref][]record.Time{}
	for before, v := range changesIn(r, record.Period{From: rest.Began, To: rest.Ended}) {
		differs := func(pointer string) bool {
			return before.UID != "" && !reflect.DeepEqual(FieldOf(before.Content, pointer), FieldOf(v.Content, pointer))
		}
		name := v.Ref
		name.UID = "" // so that an object which is made again counts as the same
		switch {
		case !bySubject(v) || (record.Call{Resource: v.Resource}).OnLease() || b.Own.covers(state.Fact{Kind: v.Kind, Name: state.NameOf(v.Object())}):
		case r.IsApplied(v.UID):
			if differs("/status") {
				statuses[name] = append(statuses[name], v.At)
			}
		case existed[v.UID]:
			if !b.Own.Has(record.Request{Call: record.Call{Verb: "update", Resource: v.Resource}, Target: v.Target()}) &&
				slices.ContainsFunc([]string{"/spec", "/data", "/metadata/labels", "/metadata/annotations"}, differs) {
				others[name] = append(others[name], v.At)
			}
		case differs("/spec/template") || v.Gone && runsPods(v) && MayBeLeft(r, v, v.At) == "":
			rolled[name] = append(rolled[name], v.At)
		}
	}
	return TimerEffects{Rolled: repeated(rolled, counts), Others: repeated(others, counts), Statuses: repeated(statuses, counts)}
}

func runsPods(v record.Version) bool {
	return FieldOf(v.Content, "/spec/containers") != nil || FieldOf(v.Content, "/spec/template/spec/containers") != nil
}

func repeated(changes map[record.Ref][]record.Time, counts func([]record.Time) bool) (effects []TimerEffect) {
	for object, times := range changes {
		if counts(times) {
			effects = append(effects, TimerEffect{object, len(times)})
		}
	}
	slices.SortFunc(effects, func(a, b TimerEffect) int { return cmp.Compare(a.Object.String(), b.Object.String()) })
	return effects
}

// piledUp returns the kinds of children whose number is still growing in the second half of a step. A history that is kept to a
// limit has stopped growing by then, unless it fills very slowly.
func (b *Baseline) piledUp(r *record.Record, rest record.Step) (effects []TimerEffect) {
	countAt := func(at record.Time) (counts map[string]int, latest map[string]record.Ref) {
		counts, latest = map[string]int{}, map[string]record.Ref{}
		for _, child := range b.Children(r, at) {
			counts[child.Kind], latest[child.Kind] = counts[child.Kind]+1, child.Ref
		}
		return counts, latest
	}
	first, _ := countAt(rest.Began)
	middle, _ := countAt((rest.Began + rest.Ended) / 2)
	end, latest := countAt(rest.Ended)
	for _, kind := range slices.Sorted(maps.Keys(end)) {
		if end[kind]-first[kind] >= leastGrowth && end[kind]-middle[kind] >= leastGrowth/2 {
			effects = append(effects, TimerEffect{latest[kind], end[kind] - first[kind]})
		}
	}
	return effects
}
