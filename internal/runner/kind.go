package runner

import (
	"context"
	"errors"

	"github.com/telltale/telltale/internal/spec"
)

// kindJobs creates the kind cluster, and returns the jobs that attach to it.
func (r *run) kindJobs(context.Context, []spec.Case, spec.Config) ([]Job, error) {
	return nil, errors.New("the kind plane is not available in this build")
}
