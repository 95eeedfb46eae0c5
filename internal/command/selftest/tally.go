package selftest

import (
	"fmt"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

// file is selftest.json.
type file struct {
	Requirements []*proof `json:"requirements"`
}

type proof struct {
	ID     string   `json:"id"`
	Caught []string `json:"caughtDefects"`
	// Survived are the defects that the requirement did not catch. FalseAlarms are the correct subjects that did not pass it.
	Survived    []string `json:"survivingDefects,omitempty"`
	FalseAlarms []string `json:"falseAlarms,omitempty"`
	Passed      []string `json:"passedVariants,omitempty"`
	// Errors are the defects and variants whose check could not be set up.
	Errors []string `json:"errors,omitempty"`
}

// tally judges results as they come.
type tally struct {
	plan   *plan
	file   file
	byID   map[string]*proof
	errors int
	// toPass counts the checks that each correct subject has yet to pass.
	toPass map[*subjectfile.File]int
}

func newTally(p *plan) *tally {
	t := &tally{plan: p, byID: map[string]*proof{}, toPass: map[*subjectfile.File]int{}}
	for _, c := range p.cases {
		t.toPass[c.Subject]++
	}
	for _, c := range p.base {
		t.byID[c.ID()] = &proof{ID: c.ID(), Caught: []string{}}
		t.file.Requirements = append(t.file.Requirements, t.byID[c.ID()])
	}
	return t
}

// add takes a result, and returns the line to show for it, if any.
func (t *tally) add(c *stage.Case, result report.Result) string {
	p, r := t.byID[c.ID()], t.plan.roles[c.Subject]
	detail := strings.ReplaceAll("\n"+conformance.Explain(result), "\n", "\n    ")
	switch {
	case result.Outcome == report.Error:
		p.Errors = append(p.Errors, r.name)
		t.errors++
		return fmt.Sprintf("ERROR        %-50s %s%s", c.ID(), r.name, detail)
	case r.defect && result.Catches():
		p.Caught = append(p.Caught, r.name)
		return fmt.Sprintf("caught       %-50s %s", c.ID(), r.name)
	case r.defect:
		p.Survived = append(p.Survived, r.name)
		return fmt.Sprintf("NOT CAUGHT   %-50s %s%s", c.ID(), r.name, detail)
	case result.Outcome == report.Passed:
		p.Passed = append(p.Passed, r.name)
		t.toPass[c.Subject]--
		if t.toPass[c.Subject] > 0 {
			return ""
		}
		return fmt.Sprintf("no alarm     %-50s %s", c.Suite, r.name)
	default:
		p.FalseAlarms = append(p.FalseAlarms, r.name)
		return fmt.Sprintf("FALSE ALARM  %-50s %s%s", c.ID(), r.name, detail)
	}
}

func (t *tally) status() int {
	if t.errors > 0 {
		return report.ExitError
	}
	for _, p := range t.file.Requirements {
		if len(p.Caught) == 0 || len(p.Survived)+len(p.FalseAlarms) > 0 {
			return report.ExitFailed
		}
	}
	return report.ExitOK
}

func (t *tally) summary(took time.Duration) string {
	var text string
	var caught, survived, passed, alarms, unproved int
	for _, p := range t.file.Requirements {
		caught, survived, passed, alarms = caught+len(p.Caught), survived+len(p.Survived), passed+len(p.Passed), alarms+len(p.FalseAlarms)
		if len(p.Caught) == 0 {
			unproved++
			text += fmt.Sprintf("UNPROVED     %s catches no defect\n", p.ID)
		}
	}
	return text + fmt.Sprintf("\n%d of %d requirements proved in %s: %d catches, %d missed; %d checks of correct subjects passed, %d false alarms; %d errors",
		len(t.file.Requirements)-unproved, len(t.file.Requirements), took.Round(time.Second), caught, survived, passed, alarms, t.errors)
}
