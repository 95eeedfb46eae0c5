package step

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/telltale/telltale/internal/input/condition"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// This file has what the steps that assert something have in common. They see every state that the objects have been in, in the
// store's own order, however short it was.

// usualWithin is how long a step waits for something, unless it says otherwise.
const usualWithin = 10 * time.Second

// search looks for the first moment at which a test has the sought value.
type search struct {
	env  *env.Env
	test func(env.Moment) (bool, error)
	// refresh, if set, brings in what the test reads besides the objects and the Events.
	refresh func(context.Context) error
	// sought is the value that ends the search, once it has lasted for the grace.
	sought bool
	grace  time.Duration

	// found is that moment, once there is one. spell is when the test last took the sought value, while that has not lasted long enough.
	found *env.Moment
	spell record.Time
}

// run reports whether the moment came within the limit. The next step then begins with that moment, and otherwise with the present one.
func (s *search) run(ctx context.Context, limit time.Duration) (bool, error) {
	e := s.env
	var since record.Time
	glance := func() (bool, error) {
		err := s.scan(since)
		if err == nil && s.found != nil {
			err = s.confirm(ctx)
		}
		since = cmp.Or(s.spell, e.Record.End)
		return s.found != nil, err
	}
	_, err := e.Retry(ctx, limit, glance)
	if err == nil && s.found == nil {
		err = s.confirm(ctx)
	}
	if began := s.spell; err == nil && s.found == nil && began > 0 { // a spell that has begun by the limit is seen through
		_, err = e.Retry(ctx, 2*s.grace, func() (bool, error) {
			found, err := glance()
			return found || s.spell != began, err
		})
	}
	e.Script.From = e.Present()
	if s.found != nil {
		e.Script.From = *s.found
	}
	return s.found != nil, err
}

// scan goes through the step's moments from a time on.
func (s *search) scan(since record.Time) error {
	s.found, s.spell = nil, 0
	for _, m := range s.env.Moments(since) {
		value, err := s.test(m)
		if err != nil {
			return err
		}
		if value != s.sought {
			s.spell = 0
			continue
		}
		s.spell = cmp.Or(s.spell, m.At)
		if m.At-s.spell >= s.grace {
			s.found, s.spell = &m, 0
			return nil
		}
	}
	return nil
}

// confirm scans all of the step's time, with nothing missing because a watch or the audit log is late.
func (s *search) confirm(ctx context.Context) error {
	if err := s.env.CatchUp(ctx); err != nil {
		return err
	}
	if s.refresh != nil {
		if err := s.refresh(ctx); err != nil {
			return err
		}
	}
	return s.scan(0)
}

// conditionSearch is a search whose test is a condition.
type conditionSearch struct {
	search
	condition *condition.Condition
	views     *views
	// hasHadValue is set once the condition could be evaluated, and whyNot is why it last could not.
	hasHadValue bool
	whyNot      string
}

// beginSearch begins a step that looks for a moment at which its condition has the sought value.
func beginSearch(ctx context.Context, e *env.Env, s Step, expression string, sought bool) (*conditionSearch, error) {
	compiled, err := condition.Compile(Key(s), expression)
	if err != nil {
		return nil, err
	}
	c := &conditionSearch{condition: compiled, views: &views{env: e}}
	c.search = search{env: e, sought: sought, test: c.holdsAt, refresh: func(ctx context.Context) error { return c.views.refresh(ctx, compiled) }}
	return c, e.Begin(ctx, record.Action(Key(s)))
}

func (c *conditionSearch) holdsAt(m env.Moment) (bool, error) {
	holds, whyNot, err := c.condition.Holds(c.views.at(m))
	c.hasHadValue, c.whyNot = c.hasHadValue || whyNot == "", whyNot
	return holds, cmp.Or(err, c.views.err)
}

// got words what the condition has read at the moment with which the search has ended.
func (c *conditionSearch) got() string { return c.views.show(c.condition, c.env.Script.From, c.whyNot) }

// Throughout are the options of a step that says what must be so for a time.
type Throughout struct {
	// For is that time.
	For scenario.Time `yaml:"for"`
	// Grace allows exceptions that are shorter than this.
	Grace scenario.Time `yaml:"grace,omitempty"`
}

func (Throughout) observes() {}

func (t Throughout) check(c *scenario.Checker, key, expression string) error {
	if t.For == "" {
		return c.At(key).Errorf("%s needs for, the time for which it is to be so", key)
	}
	c.CanFail, c.Cost = true, c.Cost+t.For.Or(0)
	return cmp.Or(c.Allow("for", t.For), c.Allow("grace", t.Grace), c.Condition(key, expression))
}

// forbid returns Unmet if a condition takes the forbidden value during the time.
func (t Throughout) forbid(ctx context.Context, e *env.Env, s Step, expression string, forbidden bool) (*conditionSearch, error) {
	c, err := beginSearch(ctx, e, s, expression, forbidden)
	if err != nil {
		return nil, err
	}
	c.grace = e.Timing.Scale(t.Grace.Or(0))
	limit := e.Timing.Scale(t.For.Or(0))
	found, err := c.run(ctx, limit)
	if !found || err != nil {
		return c, err
	}
	want := fmt.Sprintf("for %s, %s %s", limit, Key(s), oneLine(expression))
	if c.grace > 0 {
		want += ", but for spells of under " + c.grace.String()
	}
	return c, Unmet{Want: want, Got: c.got()}
}
