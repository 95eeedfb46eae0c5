// Package listing describes the requirements: for telltale list, and for the reference page in the docs.
package listing

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/telltale/telltale/internal/command/selftest"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/stage"
)

type entry struct {
	ID       string             `json:"id"`
	Suite    string             `json:"suite"`
	Level    stage.Level        `json:"level"`
	Sentence string             `json:"sentence"`
	Why      string             `json:"why"`
	Needs    []plane.Capability `json:"needs"`
}

func entries(suites ...conformance.Suite) (all []entry) {
	for _, suite := range suites {
		for _, r := range suite.Requirements {
			needs := append(append([]plane.Capability{}, suite.Needs...), r.Needs...)
			all = append(all, entry{ID: suite.ID(&r), Suite: suite.Name, Level: r.Level, Sentence: r.Sentence, Why: r.Why, Needs: needs})
		}
	}
	return all
}

// JSON writes the requirements as an array.
func JSON(w io.Writer, suites []conformance.Suite) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(entries(suites...))
}

// Table writes a line for each requirement.
func Table(w io.Writer, suites []conformance.Suite) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, e := range entries(suites...) {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", e.ID, e.Level, e.Sentence)
	}
	return table.Flush()
}

const preface = `# Requirements

<!-- Generated from the suites and fixtures/selftest by "make docs". -->

Ids never change. ` + "`telltale run`" + ` checks the core level, and ` + "`--level strict`" + ` checks both. The last column names the
deliberate defects in our references that [the selftest](selftest.md) shows the requirement to catch.
`

// Markdown returns docs/requirements.md.
func Markdown(suites []conformance.Suite) (string, error) {
	cell := strings.NewReplacer("|", `\|`, "<", "&lt;", "[", `\[`, "*", `\*`, "\n", " ").Replace
	page := preface
	for _, suite := range suites {
		list, err := selftest.Load(&suite)
		if err != nil {
			return "", err
		}
		page += fmt.Sprintf("\n## %s\n\n| id | level | must hold | why it matters | proved by |\n|---|---|---|---|---|\n", suite.Name)
		for _, e := range entries(suite) {
			var defects []string
			for _, defect := range list.DefectsFor(e.ID) {
				defects = append(defects, fmt.Sprintf("`%s`: %s", defect.Name, cell(defect.What)))
			}
			page += fmt.Sprintf("| `%s` | %s | %s | %s | %s |\n", e.ID, e.Level, cell(e.Sentence), cell(e.Why), strings.Join(defects, "<br>"))
		}
	}
	return page, nil
}
