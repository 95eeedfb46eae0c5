package report

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// maxSummarySection keeps the four parts of a step summary under the 1 MiB at which GitHub drops all of it.
const maxSummarySection = 200 << 10

// GitHub does nothing unless GITHUB_ACTIONS is set. Then it writes an annotation to w for everything that fails the
// run, and appends a summary to the file that GITHUB_STEP_SUMMARY names.
func GitHub(w io.Writer, r *Report) error {
	if set := os.Getenv("GITHUB_ACTIONS"); set == "" || set == "false" {
		return nil
	}
	r.Conclude()
	if _, err := io.WriteString(w, annotations(r)); err != nil {
		return fmt.Errorf("writing annotations: %w", err)
	}
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err == nil {
		_, err = file.WriteString(stepSummary(r))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("writing the step summary: %w", err)
	}
	return nil
}

func annotations(r *Report) string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer(":", "%3A", ",", "%2C")
	var b strings.Builder
	annotate := func(level, title, text string, source ...Frame) {
		place := ""
		if len(source) > 0 && fs.ValidPath(source[0].File) { // GitHub shows it beside that line of a pull request
			place = fmt.Sprintf(",file=%s,line=%d", property.Replace(data.Replace(brief(source[0].File))), source[0].Line)
		}
		fmt.Fprintf(&b, "::%s title=%s%s::%s\n", level, property.Replace(data.Replace(title)), place, data.Replace(text))
	}
	// GitHub shows only a step's first ten errors, so those of the whole run go first.
	for _, problem := range r.Problems() {
		annotate("error", "telltale", printable.Text(problem))
	}
	for i, name := range r.names() {
		if result := r.Results[i]; result.Outcome.Bad() {
			annotate("error", result.Outcome.label()+" "+name, result.headline()+"\n"+strings.Join(result.explanation(), "\n"), result.Source...)
		}
	}
	if r.Verdict == Partial && r.ExitStatus == ExitOK {
		annotate("notice", "telltale", "partial: "+r.tally())
	}
	return b.String()
}

func stepSummary(r *Report) string {
	icon := "❌"
	if r.ExitStatus == ExitOK {
		icon = map[Verdict]string{Conformant: "✅", Partial: "⚠️"}[r.Verdict]
	}
	head := fmt.Sprintf("## %s telltale: %s\n\n%s (%s). Exit status %d.\n\n", icon, r.Verdict, r.tally(), code(r.describeSetting()), r.ExitStatus)
	var failures []string
	for _, problem := range r.Problems() {
		failures = append(failures, fenced(printable.Text(problem)))
	}
	for i, name := range r.names() {
		if result := r.Results[i]; result.Outcome.Bad() && !result.finding() && !result.NotRun {
			failures = append(failures, "### "+result.Outcome.label()+" "+code(name)+"\n\n"+
				fenced(result.headline()+"\n"+strings.Join(result.explanation(), "\n")))
		}
	}
	if r.Sweep {
		head += r.sweepTally() + ".\n\n"
	}
	return head + findingTables(r) + bounded(failures) + summaryTable(r)
}

func cell(text string) string { return strings.ReplaceAll(code(text), "|", `\|`) }

// findingTables has one for the new findings, and others for the rest.
func findingTables(r *Report) string {
	var parts []string
	names := r.names()
	for _, s := range findingStatuses {
		for n, i := range r.findings(s) {
			head, result := "", r.Results[i]
			if n == 0 {
				head = "\n### " + s.title + "\n\n| Finding | Trials | Seen |\n|---|---|---|\n"
			}
			seen := cell(result.shortReason())
			if len(result.Source) > 0 {
				seen += " at " + cell(brief(result.Source[0].Position()))
			}
			parts = append(parts, fmt.Sprintf("%s| %s | %d | %s |\n", head, cell(brief(names[i])), len(result.Trials), seen))
		}
	}
	for _, i := range r.findings(findingStatuses[0]) {
		parts = append(parts, "\n<details><summary>\n\n"+code(brief(names[i]))+"\n\n</summary>\n\n"+
			fenced(r.Results[i].headline()+"\n"+strings.Join(r.Results[i].explanation(), "\n"))+"</details>\n")
	}
	if len(parts) == 0 {
		return ""
	}
	return bounded(parts) + "\n"
}

// summaryTable is the matrix of a merged run, or else a folded list of all results.
func summaryTable(r *Report) string {
	unit := strings.ToUpper(r.unit()[:1]) + r.unit()[1:]
	mark := func(o Outcome) string {
		switch {
		case o.Bad():
			return "❌ " + o.words()
		case o == Passed:
			return "✅ " + o.words()
		}
		return "➖ " + o.words()
	}
	if m := r.matrix(); m != nil {
		head := "| " + unit + " |"
		for _, where := range m.Places {
			head += " " + cell(where) + " |"
		}
		head += "\n" + strings.Repeat("|---", len(m.Places)+1) + "|\n"
		var rows []string
		for n, row := range m.Rows {
			line := "| " + cell(row.Name) + " |"
			switch n {
			case m.Differing:
				line = "\n### The same everywhere\n\n" + head + line
			case 0:
				line = "### What differs\n\n" + head + line
			}
			for _, i := range row.Cells {
				if i >= 0 {
					line += " " + mark(r.Results[i].Outcome)
				}
				line += " |"
			}
			rows = append(rows, line+"\n")
		}
		return bounded(rows) + "\n"
	}
	if len(r.Results) == 0 || r.Sweep {
		return ""
	}
	rows := []string{"| Requirement | Outcome | Why |\n|---|---|---|\n"}
	for i, name := range r.names() {
		why := ""
		if r.Results[i].Outcome != Passed {
			why = cell(r.Results[i].reason())
		}
		rows = append(rows, "| "+cell(name)+" | "+mark(r.Results[i].Outcome)+" | "+why+" |\n")
	}
	return "<details><summary>All results</summary>\n\n" + bounded(rows) + "\n</details>\n\n"
}

// bounded joins as many whole parts as fit in a section.
func bounded(parts []string) string {
	var b strings.Builder
	for i, part := range parts {
		if b.Len()+len(part) > maxSummarySection {
			fmt.Fprintf(&b, "\n%d more are in report.json.\n\n", len(parts)-i)
			break
		}
		b.WriteString(part)
	}
	return b.String()
}

// code puts one line in a code span, where Markdown reads no markup, link or mention.
func code(line string) string {
	ticks := fence(line, 1)
	return ticks + " " + line + " " + ticks
}

func fenced(text string) string {
	ticks := fence(text, 3)
	return ticks + "text\n" + text + "\n" + ticks + "\n\n"
}

// fence returns a run of at least n backticks that is longer than any in text.
func fence(text string, n int) string {
	run := 0
	for _, c := range []byte(text) {
		run++
		if c != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}
