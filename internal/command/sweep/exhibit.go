package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
)

// Exhibit is all that a saved sweep knows of one finding.
type Exhibit struct {
	judge.Showing
	// Record is that of the run which shows it, and Clean are those of the clean runs.
	Record   *record.Record
	Clean    []*record.Record
	Baseline *judge.Baseline
	// File is the workload's, Done its condition, and Flags those with which the sweep was run.
	File, Done string
	Flags      []string
}

// Find returns a finding of the sweep in dir, or a member of one, by its id.
func Find(dir, id string) (*Exhibit, error) {
	l, err := reopen(dir)
	if err != nil {
		return nil, err
	}
	var ids []string
	id = strings.TrimPrefix(id, l.Workload+"/")
	for _, f := range l.findings() {
		showings := slices.Concat(f.Shown, f.Showings)
		if i := slices.IndexFunc(showings, func(s judge.Showing) bool { return s.ID == id }); i >= 0 {
			e := &Exhibit{Showing: showings[i], Baseline: l.baseline, File: l.File, Done: l.Done, Flags: l.Rerun[min(3, len(l.Rerun)):]}
			e.Clean = l.cleanRecords()
			e.Record, err = record.Load[record.Record](l.dir, (&entry{Run: *e.Run}).name())
			return e, err
		}
		ids = append(ids, f.Members...)
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("the sweep in %s has no findings", dir)
	}
	return nil, fmt.Errorf("in %s: %s", dir, yamlfile.Unknown("finding", id, ids))
}
