package report

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/printable"
)

// This file lays results out as the templates of report.html want them.

type page struct {
	Policy string
	Style  template.CSS
	Script template.JS

	Verdict                  Verdict
	Tone, Unit               string
	ExitStatus               int
	Tally, Setting, Subjects string
	Footer                   string
	Problems                 []string
	Gaps                     []gap
	Filters                  []filter
	Differing, Alike         grid
	// First are the sections that come before the coverage, and Sections the others.
	First, Sections []*section
	Coverage        []coverage
	Omitted         int
}

// gap is a reason why a run is incomplete.
type gap struct {
	ID, Title string
	Names     []string
}

type filter struct {
	Outcome Outcome
	Words   string
	Count   int
}

type section struct {
	Name string
	Rows []*row
}

type row struct {
	Anchor, Name, Level, Sentence, Label, Words, Seconds string
	// Link opens it by its name, and so also in the report of a later run.
	Link    template.URL
	Outcome Outcome
	Open    bool
	// Body is the output of the template "body".
	Body template.HTML
}

// grid is some rows of the matrix.
type grid struct {
	Unit   string
	Places []string
	Lines  []gridLine
}

type gridLine struct {
	Name  string
	Cells []*row
}

func newPage(r *Report, shown []int, bodies map[int]template.HTML, limit int) page {
	p := page{
		Policy: fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'; img-src data:; base-uri 'none'; form-action 'none'",
			digest(pageStyle), digest(pageScript)),
		Style: template.CSS(pageStyle), Script: template.JS(pageScript),
		Verdict: r.Verdict, Tone: "bad", Unit: r.unit(), ExitStatus: r.ExitStatus, Tally: r.tally(), Setting: brief(r.describeSetting()),
		Subjects: brief(r.subjects()), Footer: brief("telltale " + r.Telltale), Omitted: len(r.Results) - len(shown),
		Problems: firstOf(r.Problems(), maxProblems, printable.Text), Gaps: r.gaps(limit),
	}
	if r.ExitStatus == ExitOK {
		p.Tone = string(r.Verdict)
	}
	if r.Sweep {
		p.Tally = r.sweepTally()
	}
	if !r.Started.IsZero() {
		p.Footer += ", started " + r.Started.UTC().Format(time.DateTime) + " UTC"
	}
	for _, outcome := range outcomes {
		if n := r.count(outcome); n > 0 {
			p.Filters = append(p.Filters, filter{outcome, p.words(outcome), n})
		}
	}
	names, rows := r.names(), map[int]*row{}
	for _, i := range shown {
		rows[i] = p.newRow(i, names[i], r.Results[i], bodies[i])
		rows[i].Open = r.Results[i].Outcome.Bad() && !r.Results[i].NotRun && len(rows) <= 3
		p.addToSection(rows[i], r.Results[i])
	}
	p.Coverage = r.coverage(rows, limit)
	p.compare(r.matrix(), rows)
	return p
}

func (p *page) words(o Outcome) string {
	if words := map[Outcome]string{Failed: "new finding", ExpectedFailure: "accepted"}[o]; words != "" && p.Unit == "trial" {
		return words
	}
	return o.words()
}

func (p *page) newRow(i int, name string, result Result, body template.HTML) *row {
	r := &row{
		Anchor: anchor(i), Name: brief(name), Level: brief(result.Level), Sentence: brief(result.Sentence), Link: template.URL((&url.URL{Fragment: brief(name)}).String()),
		Label: result.Outcome.label(), Words: p.words(result.Outcome), Seconds: fmt.Sprintf("%.1fs", result.Seconds), Outcome: result.Outcome.known(), Body: body,
	}
	if result.finding() {
		r.Level, r.Seconds = "", printable.Count(len(result.Trials), "trial")
	} else if result.Level == SweepLevel {
		r.Level = ""
	}
	return r
}

// addToSection puts a row into the section of its suite or, in a sweep, of its status.
func (p *page) addToSection(r *row, result Result) {
	sections, name := &p.Sections, brief(result.suite())
	if i := slices.IndexFunc(findingStatuses, func(s findingStatus) bool { return s.outcome == result.Outcome }); i >= 0 && result.finding() {
		sections, name = &p.First, findingStatuses[i].title
	} else if result.Level == SweepLevel && result.Outcome.Bad() && !result.NotRun {
		sections, name = &p.First, "Errors"
	} else if result.Level == SweepLevel {
		name = "The other trials of " + name
	}
	i := slices.IndexFunc(*sections, func(s *section) bool { return s.Name == name })
	if i < 0 {
		i, *sections = len(*sections), append(*sections, &section{Name: name})
	}
	(*sections)[i].Rows = append((*sections)[i].Rows, r)
}

func (p *page) compare(m *matrix, rows map[int]*row) {
	if m == nil {
		return
	}
	p.Differing = grid{Unit: p.Unit, Places: firstOf(m.Places, maxPlaces, brief)}
	p.Alike = p.Differing
	for n, line := range m.Rows {
		cells, into := make([]*row, len(line.Cells)), &p.Alike
		for column, i := range line.Cells {
			cells[column] = rows[i]
		}
		if n < m.Differing {
			into = &p.Differing
		}
		if slices.ContainsFunc(cells, func(cell *row) bool { return cell != nil }) {
			into.Lines = append(into.Lines, gridLine{brief(line.Name), cells})
		}
	}
}

// gaps lists the reasons why the run is incomplete, each with up to limit names.
func (r *Report) gaps(limit int) (gaps []gap) {
	add := func(id, title string, names []string) {
		if len(names) > 0 {
			gaps = append(gaps, gap{id, title, firstOf(names, limit, brief)})
		}
	}
	why := "This run is partial: "
	if r.Interrupted {
		why = "This run was interrupted: "
	}
	add("not-run", why+printable.Count(len(r.notRunIDs()), r.unit())+" did not run", r.notRunIDs())
	var skipped []string
	for i, name := range r.names() {
		if result := r.Results[i]; result.Outcome == Skipped && !result.Optional {
			skipped = append(skipped, name+": "+result.reason())
		}
	}
	add("undecided", "This run is partial: nothing was decided on "+printable.Count(len(skipped), "result"), skipped)
	if r.Shard != nil && r.Shard.Count > 1 {
		add("shard", fmt.Sprintf("This is one of %d shards", r.Shard.Count), []string{"telltale merge joins their reports."})
	}
	return gaps
}
