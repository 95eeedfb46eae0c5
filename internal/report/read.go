package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const (
	maxReportFile = 64 << 20
	maxShards     = 10000
)

// Read opens the report.json in dir. It refuses one that is damaged, of a newer schema, or over 64 MiB.
func Read(dir string) (*Report, error) {
	path := filepath.Join(dir, jsonFile)
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not the output folder of a run: %w", dir, err)
	}
	if !info.Mode().IsRegular() || info.Size() > maxReportFile {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MiB", path, maxReportFile>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func parse(data []byte) (*Report, error) {
	var r Report
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &r)
	switch {
	case r.SchemaVersion > SchemaVersion:
		return nil, fmt.Errorf("schemaVersion is %d and this telltale reads up to %d: use a newer one", r.SchemaVersion, SchemaVersion)
	case err != nil:
		return nil, fmt.Errorf("not a telltale report: %w", err)
	case r.SchemaVersion < 1:
		return nil, errors.New("not a telltale report: it has no schemaVersion")
	case !slices.Contains(verdicts, r.Verdict):
		return nil, fmt.Errorf("unknown verdict %q", r.Verdict)
	}
	if s := r.Shard; s != nil && (s.Index < 1 || s.Index > s.Count || s.Count > maxShards) {
		return nil, fmt.Errorf("shard %d/%d is not one of 1/N to N/N, with N at most %d", s.Index, s.Count, maxShards)
	}
	for i, result := range r.Results {
		if result.ID == "" {
			return nil, fmt.Errorf("result %d has no id", i+1)
		}
		if !slices.Contains(outcomes, result.Outcome) {
			return nil, fmt.Errorf("%q has the unknown outcome %q", result.ID, result.Outcome)
		}
	}
	// The field sweep is optional. Without it, a sweep is known by the level of its results.
	r.Sweep = r.Sweep || len(r.Results) > 0 && !slices.ContainsFunc(r.Results, func(result Result) bool { return result.Level != SweepLevel })
	// If the results behind a verdict are missing, the next Conclude would otherwise improve the verdict.
	stated := r.Verdict
	// A stored report may say partial because of an accepted finding or a fault that did not apply.
	r.Conclude()
	explained := stated == Partial && r.count(ExpectedFailure)+r.count(Skipped) > 0
	if !explained && slices.Index(verdicts, stated) < slices.Index(verdicts, r.Verdict) {
		return nil, fmt.Errorf("the verdict is %s but the results amount to %s", stated, r.Verdict)
	}
	return &r, nil
}
