package report

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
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
	Endings                  []ending
	Resume                   []string
	Ranking                  []*row
	Notes                    []*note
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

// note is a remark, with the results that have it.
type note struct {
	Text string
	Rows []*row
	// More counts the results that are not listed.
	More int
}

// maxNoteRows is how many results are listed with a note.
const maxNoteRows = 3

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
	// ID is the result's own, and Aliases has a line for each other id that leads to it: those of a finding's members and trials.
	ID, Aliases string
	// Standing, Harm and Position describe a finding in the ranked list.
	Standing, Harm, Position string
	// Related are a finding's trials, or a trial's findings, as RelatedAs says.
	Related   []related
	RelatedAs string
}

// related names another result. It has no Row if the page does not show that one.
type related struct {
	Name string
	Row  *row
}

// maxRelated is how many of them a row lists.
const maxRelated = 200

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

func newPage(l listing, shown []int, bodies map[int]template.HTML, limit int) page {
	r := l.Report
	p := page{
		Policy: fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'; img-src data:; base-uri 'none'; form-action 'none'",
			digest(pageStyle), digest(pageScript)),
		Style: template.CSS(pageStyle), Script: template.JS(pageScript),
		Verdict: r.Verdict, Tone: "bad", Unit: r.unit(), ExitStatus: r.ExitStatus, Tally: r.tally(), Setting: brief(r.describeSetting()),
		Subjects: brief(r.subjects()), Footer: brief("telltale " + r.Telltale), Omitted: len(l.all) - len(shown),
		Problems: firstOf(r.Problems(), maxProblems, printable.Text), Gaps: r.gaps(limit),
	}
	if r.ExitStatus == ExitOK {
		p.Tone = string(r.Verdict)
	}
	if r.Sweep {
		p.Tally = r.sweepTally()
		p.explainEnding(r)
	}
	if !r.Started.IsZero() {
		p.Footer += ", started " + r.Started.UTC().Format(time.DateTime) + " UTC"
	}
	for _, outcome := range outcomes {
		if n := r.count(outcome); n > 0 {
			p.Filters = append(p.Filters, filter{outcome, p.words(outcome), n})
		}
	}
	rows := map[int]*row{}
	for _, i := range shown {
		result := l.all[i]
		rows[i] = p.newRow(i, l.names[i], result, bodies[i])
		// The ranked list leads to the other findings.
		rows[i].Open = result.Outcome.Bad() && !result.NotRun && !result.Starved && (len(rows) == 1 || len(rows) <= 3 && !r.Sweep)
		p.addToSection(rows[i], result, l.isTrial(i))
		if !l.isTrial(i) {
			p.addNotes(rows[i], result.Notes)
		}
		if result.finding() {
			p.Ranking = append(p.Ranking, rows[i])
		}
	}
	l.relate(rows)
	p.Coverage = l.coverage(rows, limit)
	p.compare(r.matrix(), rows)
	return p
}

// explainEnding says why a sweep has not finished, in place of the Problems that would say so again.
func (p *page) explainEnding(r *Report) {
	p.Endings = r.endings()
	if len(p.Endings) == 0 {
		return
	}
	rest := Report{Sweep: true, Verdict: r.Verdict, ExitStatus: r.ExitStatus}
	p.Problems = rest.Problems()
	for _, command := range r.Resume[:min(len(r.Resume), maxProblems)] {
		p.Resume = append(p.Resume, printable.Command(command))
	}
}

func (p *page) addNotes(r *row, notes []string) {
	for _, text := range notes {
		text = brief(text)
		switch i := slices.IndexFunc(p.Notes, func(n *note) bool { return n.Text == text }); {
		case i < 0 && len(p.Notes) < maxProblems:
			p.Notes = append(p.Notes, &note{Text: text, Rows: []*row{r}})
		case i < 0: // the result's own row has it
		case len(p.Notes[i].Rows) < maxNoteRows:
			p.Notes[i].Rows = append(p.Notes[i].Rows, r)
		default:
			p.Notes[i].More++
		}
	}
}

func (p *page) words(o Outcome) string {
	if words := map[Outcome]string{Failed: "new finding", ExpectedFailure: "known finding"}[o]; words != "" && p.Unit == "trial" {
		return words
	}
	return o.words()
}

func (p *page) newRow(i int, name string, result Result, body template.HTML) *row {
	r := &row{
		Anchor: anchor(i), Name: brief(name), Level: brief(result.Level), Sentence: brief(result.Sentence), Link: template.URL((&url.URL{Fragment: brief(name)}).String()),
		Label: result.Outcome.label(), Words: p.words(result.Outcome), Seconds: fmt.Sprintf("%.1fs", result.Seconds), Outcome: result.Outcome.known(), Body: body,
		ID: brief(result.ID),
	}
	if result.finding() {
		r.Level, r.Seconds = "", printable.Count(len(result.Trials), "trial")
		r.Sentence, r.Standing, r.Harm = result.gist(), findingStatuses[result.standing()].word, harmWords[result.harm()]
		var aliases []string
		for _, id := range slices.Concat(result.Members, result.Trials) {
			aliases = append(aliases, brief(result.suite()+"/"+id))
		}
		r.Aliases = strings.Join(aliases, "\n")
		if len(result.Source) > 0 {
			r.Position = brief(result.Source[0].Position())
		}
	} else if result.Level == SweepLevel {
		r.Level = ""
	}
	return r
}

// addToSection puts a row into the section of its suite or, in a sweep, of its status.
func (p *page) addToSection(r *row, result Result, ofFinding bool) {
	sections, name := &p.Sections, brief(result.suite())
	if result.finding() {
		sections, name = &p.First, findingStatuses[result.standing()].title
	} else if ofFinding {
		name = "The trials of " + name + " that broke a rule"
	} else if result.Level == SweepLevel && result.Starved {
		name = "Trials that the machine has left without a result"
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
		if result := r.Results[i]; result.Outcome == Skipped && !result.Optional && !result.Starved {
			skipped = append(skipped, name+": "+result.reason())
		}
	}
	add("undecided", "This run is partial: nothing was decided on "+printable.Count(len(skipped), "result"), skipped)
	if r.Shard != nil && r.Shard.Count > 1 {
		add("shard", fmt.Sprintf("This is one of %d shards", r.Shard.Count), []string{"telltale merge joins their reports."})
	}
	return gaps
}
