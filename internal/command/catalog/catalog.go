// Package catalog lists the suites.
package catalog

import (
	"encoding/json"
	"errors"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial"
	"github.com/telltale/telltale/suites/infraerrors"
	"github.com/telltale/telltale/suites/nodemaintenance"
	"github.com/telltale/telltale/suites/watchcache"
)

// Suites returns every suite, in the order of reports.
func Suites() []conformance.Suite {
	return []conformance.Suite{
		watchcache.Suite(),
		nodemaintenance.Suite(),
		infraerrors.Suite(),
	}
}

// Build is the engine's Builder. It makes a trial from its definition, and finds a suite's requirement by its id.
func Build(id string, definition json.RawMessage, subject *subjectfile.File) (*stage.Case, error) {
	if definition != nil {
		return trial.Build(definition, subject)
	}
	if c := conformance.Find(Suites(), id, subject); c != nil {
		return c, nil
	}
	return nil, errors.New("no suite has this requirement")
}
