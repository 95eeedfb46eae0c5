package env

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/record"
)

// This file lets a scenario's conditions see every state that the objects have been in, in the store's own order, however short it was.

// Moment is a state of the store, and a time at which it was so.
type Moment struct {
	revision uint64
	At       record.Time
}

// Present returns the moment of the last look.
func (e *Env) Present() Moment {
	j := e.Recorder.journal
	m := Moment{RevisionOf(j.origin), e.Record.End}
	if changes := j.read(); len(changes) > 0 {
		m.revision = changes[len(changes)-1].revision
	}
	return m
}

// Mark has the next condition begin with the state after the Script's LastWrite or, with none, with the present one.
func (e *Env) Mark(ctx context.Context) error {
	if err := e.CatchUp(ctx); err != nil {
		return err
	}
	script := &e.Script
	script.From = e.Present()
	for _, c := range e.Recorder.journal.read() {
		if at := e.Recorder.At(c.seen); c.revision == script.LastWrite && at >= script.Acted { // a patch that changes nothing has an old revision
			script.From = Moment{c.revision, at}
		}
	}
	script.LastWrite = 0
	return nil
}

// Moments lists those from the Script's From to the present, less the earlier ones before a time.
func (e *Env) Moments(since record.Time) []Moment {
	from := e.Script.From
	all := []Moment{from}
	for _, c := range e.Recorder.journal.read() {
		if c.revision > from.revision {
			all = append(all, Moment{c.revision, max(e.Recorder.At(c.seen), from.At)})
		}
	}
	// A change is seen at one time and an Event or a call at another, so the state before a change is looked at in its last instant too.
	for i := len(all) - 1; i > 0; i-- {
		if all[i].At > all[i-1].At {
			all = slices.Insert(all, i, Moment{all[i-1].revision, all[i].At - 1})
		}
	}
	return append(slices.DeleteFunc(all, func(m Moment) bool { return m.At < since }), e.Present())
}

// StoredAt returns the recorded objects that exist at a moment.
func (e *Env) StoredAt(m Moment) map[types.UID]Object {
	j := e.Recorder.journal
	all := maps.Clone(j.originals)
	for _, c := range j.read() {
		if c.revision > m.revision {
			break
		}
		all[c.GetUID()] = c.Object
		if c.gone {
			delete(all, c.GetUID())
		}
	}
	return all
}

// OursAt returns those of them that belong to the trial, in a steady order. What the plane had to begin with does not.
func (e *Env) OursAt(m Moment) []Object {
	ours, made, originals := e.Recorder.ownership(), map[types.UID]bool{}, e.Recorder.journal.originals
	for _, o := range e.Objects.All() {
		made[o.GetUID()] = true
	}
	all := slices.DeleteFunc(slices.Collect(maps.Values(e.StoredAt(m))), func(o Object) bool {
		return !ours(o) || !made[o.GetUID()] && originals[o.GetUID()] == o
	})
	slices.SortFunc(all, func(a, b Object) int { return cmp.Compare(a.Ref().String(), b.Ref().String()) })
	return all
}

// Redacted returns an object's content for people to read: with no secrets, and no managed fields.
func (e *Env) Redacted(o Object) map[string]any {
	shown := o.DeepCopy()
	shown.SetManagedFields(nil)
	e.Secrets.Learn(shown)
	return e.Secrets.Object(shown, e.DigestKey)
}
