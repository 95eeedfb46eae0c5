package step

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kyaml "sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// This file compares objects with partial ones, for the steps match and noMatch.

// MatchOptions are the options of those steps.
type MatchOptions struct {
	// Within is how long it may take to come true.
	Within scenario.Time `yaml:"within,omitempty"`
	// For, in place of within, is the time throughout which it must be true.
	For scenario.Time `yaml:"for,omitempty"`

	// Partials have the fields that an object must have to match.
	Partials []*unstructured.Unstructured `yaml:"-"`
}

func (MatchOptions) observes() {}

func (m MatchOptions) check(c *scenario.Checker, key string) error {
	if m.Within != "" && m.For != "" {
		return c.At("for").Errorf("%s takes either within or for", key)
	}
	c.CanFail, c.Cost = true, c.Cost+m.For.Or(0)
	for _, partial := range m.Partials {
		if err := cmp.Or(c.Names.Follow(partial.GetKind(), c.At(key)), c.CheckReferences(key, string(printable.JSON(partial)))); err != nil {
			return err
		}
	}
	return cmp.Or(c.Allow("within", m.Within), c.Allow("for", m.For))
}

// assert runs a step. objection says why a moment does not meet it, or returns nil. claim words what is to be so.
func (m MatchOptions) assert(ctx context.Context, e *env.Env, s Step, claim string, objection func(partial env.Object, at env.Moment) *Unmet) error {
	partials, err := m.fill(e)
	if err != nil {
		return err
	}
	if err := e.Begin(ctx, record.Action(Key(s))); err != nil {
		return err
	}
	var unmet *Unmet
	q := &search{env: e, sought: m.For == "", test: func(at env.Moment) (bool, error) {
		return !slices.ContainsFunc(partials, func(partial env.Object) bool {
			unmet = objection(partial, at)
			return unmet != nil
		}), nil
	}}
	limit, span := e.Timing.Scale(m.Within.Or(usualWithin)), "within"
	if m.For != "" {
		limit, span = e.Timing.Scale(m.For.Or(0)), "for"
	}
	if found, err := q.run(ctx, limit); found == q.sought || err != nil {
		return err
	}
	unmet.Want = fmt.Sprintf("%s %s, %s", span, limit, claim)
	return *unmet
}

// fill puts variables and kept values into the partial objects. A Secret's stringData becomes data, as the apiserver stores it.
func (m MatchOptions) fill(e *env.Env) (partials []env.Object, err error) {
	for _, template := range m.Partials {
		partial, _, err := e.Servers.Variables.Fill(template)
		if err != nil {
			return nil, err
		}
		e.Script.Kept.Fill(partial.Object)
		if texts, has := partial.Object["stringData"].(map[string]any); has && partial.GetKind() == "Secret" {
			for key, text := range texts {
				if err := unstructured.SetNestedField(partial.Object, base64.StdEncoding.EncodeToString([]byte(fmt.Sprint(text))), "data", key); err != nil {
					return nil, err
				}
			}
			delete(partial.Object, "stringData")
		}
		partials = append(partials, env.Object{Unstructured: partial})
	}
	return partials, nil
}

// candidates returns the objects at a moment that have the kind of a partial one and, if it has them, its namespace and its name.
// Without a name, only the trial's own objects count.
func candidates(e *env.Env, partial env.Object, at env.Moment) []env.Object {
	all := e.OursAt(at)
	if partial.GetName() != "" {
		all = slices.SortedFunc(maps.Values(e.StoredAt(at)), func(a, b env.Object) int { return cmp.Compare(a.GetNamespace(), b.GetNamespace()) })
	}
	return slices.DeleteFunc(all, func(o env.Object) bool {
		return o.GroupVersionKind().GroupKind() != partial.GroupVersionKind().GroupKind() ||
			cmp.Or(partial.GetName(), o.GetName()) != o.GetName() || cmp.Or(partial.GetNamespace(), o.GetNamespace()) != o.GetNamespace()
	})
}

// mismatches counts the values of a partial object that an object does not have. The version of the API is not compared.
func mismatches(partial, o env.Object) int {
	_, n := project(withoutVersion(partial.Object), o.Object)
	return n
}

func withoutVersion(content map[string]any) map[string]any {
	content = maps.Clone(content)
	delete(content, "apiVersion")
	return content
}

// project returns the parts of a JSON value that a wanted one has too, and counts the differences. Each item of a wanted list must
// match an item of the other, in any order. An empty list wants no items, and null wants no value.
func project(want, got any) (projected any, differences int) {
	switch want := want.(type) {
	case map[string]any:
		fields, isMapping := got.(map[string]any)
		if !isMapping && (got != nil || len(want) == 0) {
			return got, 1
		}
		parts := map[string]any{}
		for key, value := range want {
			part, n := project(value, fields[key])
			if fields[key] != nil || n == 0 {
				parts[key] = part
			}
			differences += n
		}
		return parts, differences
	case []any:
		items, isList := got.([]any)
		if len(want) == 0 && len(items) == 0 && (isList || got == nil) {
			return want, 0
		}
		if len(want) == 0 || len(items) == 0 {
			return got, max(len(want), 1)
		}
		return projectItems(want, items)
	}
	if bytes.Equal(printable.JSON(want), printable.JSON(got)) { // so that 2 is 2.0
		return want, 0
	}
	return got, 1
}

// projectItems projects, for each wanted item, the nearest of a list's.
func projectItems(want, items []any) (projected []any, differences int) {
	for _, wanted := range want {
		nearest, fewest := project(wanted, items[0])
		for _, item := range items[1:] {
			if part, n := project(wanted, item); n < fewest {
				nearest, fewest = part, n
			}
		}
		projected, differences = append(projected, nearest), differences+fewest
	}
	return projected, differences
}

// diff shows how an object differs from a partial one, with no secrets.
func diff(e *env.Env, partial, o env.Object) string {
	e.Secrets.Learn(o.Unstructured)
	named := partial.DeepCopy()
	named.SetName(o.GetName()) // so that a secret which both have gets the same mark in both
	named.SetNamespace(o.GetNamespace())
	want := withoutVersion(e.Redacted(env.Object{Unstructured: named}))
	got, _ := project(want, e.Redacted(o))
	lines := func(value any) []string {
		text, _ := kyaml.Marshal(value) // it has been read from JSON
		return difflib.SplitLines(strings.TrimSpace(string(text)))
	}
	text, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines(want), B: lines(got), FromFile: "want", ToFile: "got", Context: 5}) // it writes to memory
	return strings.TrimSpace(text)
}
