package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/record"
)

// coverage is the table of one phase of a sweep: what was hit, against the faults.
type coverage struct {
	Workload, Phase string
	Faults          []string
	Lines           []coverageLine
	// Ran counts the trials that have run, out of the Planned ones at this level.
	Ran, Planned int
}

// Crowded says that the names of the faults fit only if they are written upwards.
func (c coverage) Crowded() bool { return len(strings.Join(c.Faults, "  ")) > 70 }

type coverageLine struct {
	Target string
	Cells  []coverageCell
}

// coverageCell is a trial, or zero where the fault does not fit. One that has not run has no Row.
type coverageCell struct {
	Row                *row
	Class, Sign, Words string
	ID                 string
}

// coverage returns the tables of up to limit trials. rows has those of the results that the page shows.
func (l listing) coverage(rows map[int]*row, limit int) (tables []coverage) {
	r := l.Report
	type key struct{ workload, phase string }
	var keys []key
	groups, decisive, left := map[key][]Trial{}, r.worstByTrial(), map[string]bool{}
	for _, id := range r.notRunIDs() {
		left[id] = true
	}
	for _, t := range r.Plan[:min(len(r.Plan), limit)] {
		k := key{Result{ID: t.ID}.suite(), t.Phase}
		groups[k] = append(groups[k], t)
		if len(groups[k]) == 1 {
			keys = append(keys, k)
		}
	}
	order := func(k key) int { return slices.Index(record.AllPhases(), record.Phase(k.phase)) }
	slices.SortStableFunc(keys, func(a, b key) int { return cmp.Or(cmp.Compare(a.workload, b.workload), order(a)-order(b)) })
	for _, k := range keys {
		table := coverage{Workload: brief(k.workload), Phase: brief(k.phase)}
		lines := table.layOut(groups[k])
		for _, t := range groups[k] {
			cell := coverageCell{Class: "elsewhere", Sign: "·", Words: "in another shard"}
			if i, ran := decisive[t.ID]; ran {
				outcome := r.Results[i].Outcome.known()
				cell = coverageCell{Row: cmp.Or(rows[l.trialOf(i, t.ID)], rows[i]), Class: string(outcome), Sign: signs[outcome], Words: r.Results[i].trialWords()}
				table.Ran++
			} else if left[t.ID] {
				cell = coverageCell{Class: "not-run", Sign: "○", Words: "did not run"}
			} else if t.Spared != "" {
				cell, table.Planned = coverageCell{Class: "spared", Sign: "s", Words: "only at --level strict: " + t.Spared}, table.Planned-1
			}
			cell.ID, cell.Words, table.Planned = brief(t.ID), brief(t.ID+": "+cell.Words), table.Planned+1
			if column := slices.Index(table.Faults, brief(t.Fault)); column >= 0 {
				lines[t.ID][column] = cell
			}
		}
		tables = append(tables, table)
	}
	return tables
}

var signs = map[Outcome]string{Passed: "✓", Failed: "✗", UnexpectedPass: "✗", ExpectedFailure: "a", Skipped: "?", Error: "!"}

// maxFaults is larger than the number of kinds of fault.
const maxFaults = 32

// layOut makes the table's columns and lines, and returns the cells of each trial's line by its id.
func (c *coverage) layOut(trials []Trial) map[string][]coverageCell {
	for _, t := range trials {
		if !slices.Contains(c.Faults, brief(t.Fault)) && len(c.Faults) < maxFaults {
			c.Faults = append(c.Faults, brief(t.Fault))
		}
	}
	byID, byPlace := map[string][]coverageCell{}, map[string][]coverageCell{}
	for _, t := range slices.SortedStableFunc(slices.Values(trials), func(a, b Trial) int { return cmp.Compare(a.Target, b.Target) }) {
		place := strings.TrimSuffix(t.ID, t.Fault)
		if byPlace[place] == nil {
			byPlace[place] = make([]coverageCell, len(c.Faults))
			c.Lines = append(c.Lines, coverageLine{brief(t.Target), byPlace[place]})
		}
		byID[t.ID] = byPlace[place]
	}
	return byID
}
