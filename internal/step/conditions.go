package step

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
)

// This file has a scenario's steps wait, expect, always and never. Their conditions see every state that the objects have been in,
// in the store's own order, however short it was.

// moment is a state of the store, and a time at which it was so.
type moment struct {
	revision uint64
	at       record.Time
}

func (d *director) present() moment {
	m := moment{number(d.recorder.journal.origin), d.now.End}
	if changes := d.recorder.journal.read(); len(changes) > 0 {
		m.revision = changes[len(changes)-1].revision
	}
	return m
}

// mark has the next condition begin with the state after a write or, with none, with the present one.
func (d *director) mark(written uint64) {
	d.recorder.catchUp()
	d.look()
	d.from = d.present()
	for _, c := range d.recorder.journal.read() {
		if c.revision == written && d.recorder.at(c.seen) >= d.acted { // a patch that changes nothing has an old one
			d.from = moment{written, d.recorder.at(c.seen)}
		}
	}
}

// moments lists those from the mark to the present, less the earlier ones before a time.
func (d *director) moments(since record.Time) []moment {
	all := []moment{d.from}
	for _, c := range d.recorder.journal.read() {
		if c.revision > d.from.revision {
			all = append(all, moment{c.revision, max(d.recorder.at(c.seen), d.from.at)})
		}
	}
	// A change is seen at one time and an Event or a call at another, so the state before a change is looked at in its last instant too.
	for i := len(all) - 1; i > 0; i-- {
		if all[i].at > all[i-1].at {
			all = slices.Insert(all, i, moment{all[i-1].revision, all[i].at - 1})
		}
	}
	return append(slices.DeleteFunc(all, func(m moment) bool { return m.at < since }), d.present())
}

// inquiry is a step's condition, as it is looked at.
type inquiry struct {
	*director
	*scenario.Condition
	// sought is the value that ends the step, once it has been so for the grace.
	sought bool
	grace  time.Duration
	// evaluable is set once it has had a value, and whyNot is why it last had none.
	evaluable bool
	whyNot    string
}

// scan returns the first moment at which the sought value has lasted long enough. open is when a spell of it began that has not.
func (q *inquiry) scan(since record.Time) (found *moment, open record.Time) {
	for _, m := range q.moments(since) {
		holds, whyNot, err := q.Holds(q.viewAt(m))
		q.Must(err, fmt.Sprint("step ", q.number))
		q.evaluable, q.whyNot = q.evaluable || whyNot == "", whyNot
		if holds != q.sought {
			open = 0
		} else if open = cmp.Or(open, m.at); m.at-open >= q.grace {
			return &m, 0
		}
	}
	return nil, open
}

// confirm is scan over all the step's time, with nothing missing because a watch or the audit log is late.
func (q *inquiry) confirm() (found *moment, open record.Time) {
	q.recorder.catchUp()
	if q.Reads("audit") {
		q.Audit()
	}
	if q.look(); q.Reads("violations") {
		q.now = q.recorder.whole()
	}
	return q.scan(0)
}

// seek returns the moment that ends the step, if there is one within the limit. A spell that has begun by then is seen through.
func (q *inquiry) seek(limit time.Duration) (found *moment) {
	var since, open record.Time
	glance := func(r *record.Record) bool {
		if found, open = q.scan(since); found != nil {
			found, open = q.confirm()
		}
		since = cmp.Or(open, r.End)
		return found != nil
	}
	if q.await(limit, glance); found == nil && !q.crashed() {
		found, open = q.confirm()
	}
	if found == nil && open > 0 {
		spell := open
		q.await(2*q.grace, func(r *record.Record) bool { return glance(r) || open != spell })
	}
	q.survives()
	return found
}

func (d *director) observe(step scenario.Step) {
	limit := d.Timing.Scale((step.Wait + step.Within + step.For).Or(10 * time.Second))
	if step.Expression() == "" {
		d.await(limit, func(*record.Record) bool { return false })
		d.mark(0)
		return
	}
	condition, err := scenario.Compile(step.Key, step.Expression())
	d.Must(err, fmt.Sprint("step ", d.number))
	q := &inquiry{director: d, Condition: condition, sought: step.Always == "", grace: d.Timing.Scale(step.Grace.Or(0))}
	found, text := q.seek(limit), strings.Join(strings.Fields(step.Expression()), " ")
	if d.from = d.present(); found != nil {
		d.from = *found
	}
	switch {
	case step.Expect != "" && found == nil:
		d.fail(fmt.Sprintf("within %s, %s", limit, text), q.got())
	case step.Always+step.Never != "" && found != nil:
		want := fmt.Sprintf("for %s, %s %s", limit, step.Key, text)
		if q.grace > 0 {
			want += ", but for spells of under " + q.grace.String()
		}
		d.fail(want, q.got())
	case step.Never != "" && !q.evaluable:
		d.Broken("step %d: never %s could not have failed, since it never had a value: %s. If a field may be absent, test that with has()", d.number, text, q.got())
	}
}

// got words what the condition has read at the mark.
func (q *inquiry) got() string {
	v := q.viewAt(q.from)
	v.marked = true
	text := q.Show(v)
	if q.whyNot != "" && !strings.HasPrefix(q.whyNot, "no such key") { // which the values show
		text += "; it has no value: " + q.whyNot
	}
	return text
}
