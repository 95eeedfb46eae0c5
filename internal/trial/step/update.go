package step

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// Update changes objects that are there, by what differs from the file that each last had.
type Update struct {
	// Content is a file with the objects, or the objects themselves.
	Content      scenario.Content `yaml:"update"`
	WriteOptions `yaml:",inline"`

	Objects []*unstructured.Unstructured `yaml:"-"`
}

func (s *Update) load(here scenario.Place) (err error) {
	s.Objects, err = s.Content.WholeObjects(here.At("update"))
	return err
}

func (s *Update) writes() []*unstructured.Unstructured { return s.Objects }

// Check implements Step.
func (s *Update) Check(c *scenario.Checker) error {
	return cmp.Or(s.check(c), checkObjects(c, "update", s.Objects, true))
}

// Run implements Step.
func (s *Update) Run(ctx context.Context, e *env.Env) error {
	if err := begin(ctx, e, s, cmp.Or(s.Content.Text, "its objects")); err != nil {
		return err
	}
	_, err := s.put(ctx, e, s.Objects)
	return err
}
