package step

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// Apply creates objects. One that is there already is updated.
type Apply struct {
	// Content is a file with the objects, or the objects themselves.
	Content      scenario.Content `yaml:"apply"`
	WriteOptions `yaml:",inline"`

	Objects []*unstructured.Unstructured `yaml:"-"`
}

func (s *Apply) load(here scenario.Place) (err error) {
	s.Objects, err = s.Content.WholeObjects(here.At("apply"))
	return err
}

func (s *Apply) writes() []*unstructured.Unstructured { return s.Objects }

// Check implements Step.
func (s *Apply) Check(c *scenario.Checker) error {
	if s.Rejected == "" {
		c.Applied = true
		for _, o := range s.Objects {
			c.Made[install.ID(o)] = true
		}
	}
	return cmp.Or(s.check(c), checkObjects(c, "apply", s.Objects, false))
}

// Run implements Step.
func (s *Apply) Run(ctx context.Context, e *env.Env) error {
	if err := begin(ctx, e, s, cmp.Or(s.Content.Text, "its objects")); err != nil {
		return err
	}
	last, err := s.put(ctx, e, s.Objects)
	if err == nil && s.Rejected == "" {
		e.Script.LastApplied = last
	}
	return err
}
