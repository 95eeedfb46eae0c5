package step

import (
	"context"
	"errors"
	"strings"

	kyaml "sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// NoMatch fails if one of some partial objects is matched by an object in the cluster.
type NoMatch struct {
	// Content is a file with the partial objects, or the partial objects themselves.
	Content      scenario.Content `yaml:"noMatch"`
	MatchOptions `yaml:",inline"`
}

func (s *NoMatch) load(here scenario.Place) (err error) {
	s.Partials, err = s.Content.Objects(here.At("noMatch"))
	return err
}

// Check implements Step.
func (s *NoMatch) Check(c *scenario.Checker) error { return s.check(c, "noMatch") }

// Run implements Step.
func (s *NoMatch) Run(ctx context.Context, e *env.Env) error {
	var unwanted, matching env.Object
	err := s.assert(ctx, e, s, "no object matches "+s.Content.Name(), func(partial env.Object, at env.Moment) *Unmet {
		for _, o := range candidates(e, partial, at) {
			if mismatches(partial, o) == 0 {
				unwanted, matching = partial, o
				return &Unmet{Got: o.Ref().String() + " does"}
			}
		}
		return nil
	})
	var unmet Unmet
	if !errors.As(err, &unmet) {
		return err
	}
	fields, _ := project(withoutVersion(unwanted.Object), e.Redacted(matching))
	text, _ := kyaml.Marshal(fields) // it has been read from JSON
	unmet.Diff = "--- want\n+++ got\n+" + strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "\n+")
	return unmet
}
