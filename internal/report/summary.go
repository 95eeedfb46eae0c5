package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// This file has the end of the Console's output.

// Summary ends the output with what went wrong, the verdict, and where the reports are, if dir is not empty.
func (c *Console) Summary(r *Report, dir string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finished = true
	r.Conclude()
	lines := []string{""}
	names, listed := r.names(), map[Outcome]int{}
	for i, result := range r.Results {
		if result.finding() {
			continue
		}
		listed[result.Outcome]++
		if result.Outcome.Bad() && listed[result.Outcome] <= summaryLimit(result.Outcome) {
			lines = append(lines, c.label(result.Outcome)+" "+names[i])
		}
	}
	for _, outcome := range outcomes {
		if more := listed[outcome] - summaryLimit(outcome); outcome.Bad() && more > 0 {
			lines = append(lines, fmt.Sprintf("%s and %d more", c.label(outcome), more))
		}
	}
	lines = slices.Concat(lines, c.findingTable(r), c.differences(r))
	for _, problem := range r.Problems() {
		lines = append(lines, c.label(Error)+" "+strings.Join(printable.Lines(problem), "\n      "))
	}
	style := red
	if r.ExitStatus == ExitOK {
		style = map[Verdict]string{Conformant: green, Partial: yellow}[r.Verdict]
	}
	lines = append(lines, fmt.Sprintf("%s: %s (%s)", c.paint(style, string(r.Verdict)), r.tally(), r.describeSetting()))
	if _, err := os.Stat(filepath.Join(dir, htmlFile)); dir != "" && err == nil {
		lines = append(lines, "report: "+printable.Line(filepath.Join(dir, htmlFile)))
	}
	c.print(lines...)
}

// summaryLimit is how many results of an outcome the summary names. One cause often leads to many errors.
func summaryLimit(o Outcome) int {
	if o == Error {
		return 3
	}
	return 30
}

// Replay prints a finished report: each distinct failure in full, then the summary.
func (c *Console) Replay(r *Report, dir string) {
	for i, name := range r.names() {
		if result := r.Results[i]; result.Outcome.Bad() {
			result.ID = name
			c.Result(result)
		}
	}
	c.Summary(r, dir)
}

// findingTable has a line for each finding, which on a terminal ends at its edge.
func (c *Console) findingTable(r *Report) (lines []string) {
	names, widest, edge := r.names(), 0, 200
	for i, result := range r.Results {
		if result.finding() {
			widest = max(widest, len(brief(names[i])))
		}
	}
	if c.width != nil {
		edge = c.width()
	}
	line := func(style, status, name, trials, seen string) {
		rest := fmt.Sprintf("  %-*s  %6s  ", widest, name, trials)
		if room := edge - 12 - len(rest); room >= 10 {
			rest += printable.Cut(seen, room)
		}
		lines = append(lines, c.paint(style, fmt.Sprintf("%-11s", status))+strings.TrimRight(rest, " "))
	}
	for _, s := range findingStatuses {
		style := yellow
		if s.outcome.Bad() {
			style = red
		}
		for _, i := range r.findings(s) {
			if lines == nil {
				line(dim, "STATE", "FINDING", "TRIALS", "SEEN")
			}
			line(style, s.word, brief(names[i]), fmt.Sprint(len(r.Results[i].Trials)), r.Results[i].shortReason())
		}
	}
	return lines
}

// differences says how many rows of a merged report are not the same everywhere.
func (c *Console) differences(r *Report) []string {
	m := r.matrix()
	if m == nil {
		return nil
	} else if m.Differing == 0 {
		return []string{"nothing differs between the versions and planes"}
	}
	var names []string
	for _, row := range m.Rows[:m.Differing] {
		names = append(names, row.Name)
	}
	return []string{"what differs between the versions and planes: " + strings.Join(firstOf(names, 10, brief), ", ")}
}
