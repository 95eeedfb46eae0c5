package step

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// appliedObjects is the value of delete that stands for all objects which the subject has been given to act on.
const appliedObjects = "applied"

// Delete deletes objects, the last one first. It does not wait for them to go.
type Delete struct {
	// Content is the word applied, a kind and a name such as "Pod web-*", a file with the objects, or the objects themselves.
	Content      scenario.Content `yaml:"delete"`
	WriteOptions `yaml:",inline"`

	Objects []*unstructured.Unstructured `yaml:"-"`
}

func (s *Delete) pattern() scenario.Pattern { return scenario.Pattern(s.Content.Text) }

func (s *Delete) load(here scenario.Place) (err error) {
	if s.Content.Text != appliedObjects && !s.pattern().Valid() {
		s.Objects, err = s.Content.WholeObjects(here.At("delete"))
	}
	return err
}

func (s *Delete) writes() []*unstructured.Unstructured { return s.Objects }

// Check implements Step.
func (s *Delete) Check(c *scenario.Checker) error {
	c.Deleted = c.Deleted || s.Rejected == ""
	switch {
	case s.pattern().Valid():
		return cmp.Or(s.check(c), checkPattern(c, "delete", s.pattern()))
	case s.Content.Text == appliedObjects && !c.Applied:
		return c.At("delete").Errorf("no earlier step applies an object to delete")
	}
	return cmp.Or(s.check(c), checkObjects(c, "delete", s.Objects, true))
}

// Run implements Step.
func (s *Delete) Run(ctx context.Context, e *env.Env) error {
	targets, err := s.targets(ctx, e)
	if err != nil {
		return err
	}
	var writes []env.Write
	for _, target := range slices.Backward(targets) {
		if ours, _ := e.Objects.Current(target); s.Rejected == "" && slices.Contains(e.Objects.CurrentApplied(), ours) {
			e.Phase = record.Delete
		}
		writes = append(writes, func(ctx context.Context) (*unstructured.Unstructured, error) {
			return &unstructured.Unstructured{}, client.IgnoreNotFound(e.Client.Delete(ctx, target.DeepCopy(), env.InBackground))
		})
	}
	if err := begin(ctx, e, s, cmp.Or(s.Content.Text, "its objects")); err != nil {
		return err
	}
	return s.perform(ctx, e, writes)
}

func (s *Delete) targets(ctx context.Context, e *env.Env) ([]env.Object, error) {
	switch {
	case s.pattern().Valid():
		return find(ctx, e, s.pattern())
	case s.Content.Text == appliedObjects:
		return e.Objects.CurrentApplied(), nil
	}
	return fill(e, s.Objects)
}
