package sweep

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/report"
)

// This file tells the reports where a sweep's workload is, and how to go on with the sweep.

// WorkloadFile returns the absolute path that the workload had when the sweep in dir was run.
func WorkloadFile(dir string) (string, error) {
	saved, err := loadIndex(dir)
	if err != nil {
		return "", err
	}
	return saved.File, nil
}

// fillHeader follows the reading of the workload.
func (s *sweep) fillHeader() {
	s.Report.Workloads = map[string]string{s.Workload: inRepository(s.File)}
	s.Report.Resume = []report.Arguments{s.options.resumeCommand()}
}

// resumeCommand runs what is left of the same selection, with no budget.
func (o Options) resumeCommand() []string {
	args := engine.AppendFlag(slices.Clip(o.rerun()), "--shard", o.Shard, "")
	args = engine.AppendFlag(args, "--base", o.Base, "")
	for _, glob := range o.Focus {
		args = append(args, "--focus", glob)
	}
	if o.FailOnPartial {
		args = append(args, "--fail-on-partial")
	}
	return append(args, "--out", o.Out, "--resume")
}

// inRepository makes an absolute path relative to the root of its Git repository. A path that is in none stays as it is.
func inRepository(file string) string {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			relative, _ := filepath.Rel(dir, file) // both are absolute
			return filepath.ToSlash(relative)
		}
	}
	return file
}
