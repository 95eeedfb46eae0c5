package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/trial/env"
)

// Match fails unless each of some partial objects is matched by an object in the cluster.
type Match struct {
	// Content is a file with the partial objects, or the partial objects themselves.
	Content      scenario.Content `yaml:"match"`
	MatchOptions `yaml:",inline"`
}

func (s *Match) load(here scenario.Place) (err error) {
	s.Partials, err = s.Content.Objects(here.At("match"))
	return err
}

// Check implements Step.
func (s *Match) Check(c *scenario.Checker) error { return s.check(c, "match") }

// Run implements Step.
func (s *Match) Run(ctx context.Context, e *env.Env) error {
	var wanted, nearest env.Object
	err := s.assert(ctx, e, s, "the objects match "+s.Content.Name(), func(partial env.Object, at env.Moment) *Unmet {
		all := candidates(e, partial, at)
		if len(all) == 0 {
			nearest = env.Object{}
			return &Unmet{Got: strings.TrimSpace("there is no " + partial.Ref().String())}
		}
		wanted, nearest = partial, slices.MinFunc(all, func(a, b env.Object) int { return mismatches(partial, a) - mismatches(partial, b) })
		if n := mismatches(partial, nearest); n > 0 {
			return &Unmet{Got: fmt.Sprintf("%s differs in %s", nearest.Ref(), printable.Count(n, "value"))}
		}
		return nil
	})
	var unmet Unmet
	if errors.As(err, &unmet) && nearest.Unstructured != nil {
		unmet.Diff = diff(e, wanted, nearest)
		return unmet
	}
	return err
}
