package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// places returns where each result ran, and the distinct places in order.
func (r *Report) places() (each, distinct []string) {
	for _, result := range r.Results {
		each = append(each, printable.Line(place(cmp.Or(result.Kubernetes, r.Kubernetes), cmp.Or(result.Plane, r.Plane))))
	}
	return each, slices.Compact(slices.Sorted(slices.Values(each)))
}

// rowNames returns each result's id, with its subject where the suite was run against several.
func (r *Report) rowNames() []string {
	first, several := map[string]string{}, map[string]bool{}
	for _, result := range r.Results {
		if subject, ok := first[result.suite()]; !ok {
			first[result.suite()] = result.Subject
		} else if subject != result.Subject {
			several[result.suite()] = true
		}
	}
	names := make([]string, len(r.Results))
	for i, result := range r.Results {
		name := result.ID
		if several[result.suite()] && result.Subject != "" {
			name += " [" + result.Subject + "]"
		}
		names[i] = printable.Line(name)
	}
	return names
}

// names returns for each result the shortest name that tells it from the others.
func (r *Report) names() []string {
	names := r.rowNames()
	if each, distinct := r.places(); len(distinct) > 1 {
		for i := range names {
			names[i] += " [" + each[i] + "]"
		}
	}
	return names
}

// matrix is a table with a row for each requirement, and a column for each place where they ran.
type matrix struct {
	Places []string
	// Rows has first those that differ from place to place, of which there are so many.
	Rows      []matrixRow
	Differing int
}

type matrixRow struct {
	Name string
	// Cells has, for each place, the index of the result, or -1.
	Cells []int
}

// maxPlaces is the most columns that a matrix has.
const maxPlaces = 64

// matrix returns nil when everything ran in one place, or in too many to draw.
func (r *Report) matrix() *matrix {
	each, distinct := r.places()
	if len(distinct) < 2 || len(distinct) > maxPlaces {
		return nil
	}
	m := &matrix{Places: distinct}
	rows := map[string][]int{}
	for i, name := range r.rowNames() {
		if rows[name] == nil {
			rows[name] = slices.Repeat([]int{-1}, len(distinct))
			m.Rows = append(m.Rows, matrixRow{name, rows[name]})
		}
		column, _ := slices.BinarySearch(distinct, each[i])
		if cell := &rows[name][column]; *cell < 0 || r.Results[i].Outcome.Bad() {
			*cell = i
		}
	}
	// A trial that shows a finding has no result of its own.
	for i, result := range r.Results {
		column, _ := slices.BinarySearch(distinct, each[i])
		for _, id := range result.trialIDs() {
			if cells := rows[id]; cells != nil && cells[column] < 0 {
				cells[column] = i
			}
		}
	}
	// A row that differs only because it did not run somewhere comes after the rows whose outcomes differ.
	ends := func(row matrixRow) int {
		seen := map[Outcome]bool{}
		for _, i := range row.Cells {
			if i >= 0 {
				seen[r.Results[i].Outcome] = true
			}
		}
		return len(seen)
	}
	slices.SortStableFunc(m.Rows, func(a, b matrixRow) int {
		return cmp.Or(min(ends(b), 2)-min(ends(a), 2), strings.Compare(a.Name, b.Name))
	})
	alike := func(row matrixRow) bool { return ends(row) == 1 && !slices.Contains(row.Cells, -1) }
	differing := slices.DeleteFunc(slices.Clone(m.Rows), alike)
	m.Rows, m.Differing = append(differing, slices.DeleteFunc(m.Rows, func(row matrixRow) bool { return !alike(row) })...), len(differing)
	return m
}
