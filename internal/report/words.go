package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/printable"
)

// maxText is the most bytes of one message that a format other than JSON shows.
const maxText = 8 << 10

// Both lists have the worst first.
var (
	verdicts = []Verdict{VerdictError, Nonconformant, Partial, Conformant}
	outcomes = []Outcome{Error, Failed, UnexpectedPass, ExpectedFailure, Skipped, Passed}
)

// known returns the outcome, or Error for one that is not in the list, as Conclude counts it.
func (o Outcome) known() Outcome {
	if slices.Contains(outcomes, o) {
		return o
	}
	return Error
}

func (o Outcome) worse(other Outcome) bool {
	return slices.Index(outcomes, o.known()) < slices.Index(outcomes, other.known())
}

func (o Outcome) label() string {
	return map[Outcome]string{
		Passed: "PASS", Failed: "FAIL", ExpectedFailure: "XFAIL", UnexpectedPass: "XPASS", Skipped: "SKIP", Error: "ERROR",
	}[o.known()]
}

func (o Outcome) words() string {
	return strings.ReplaceAll(string(o.known()), "-", " ")
}

func (r *Report) count(outcome Outcome) int {
	n := 0
	for _, result := range r.Results {
		if result.Outcome.known() == outcome {
			n++
		}
	}
	return n
}

// tally counts the results in words: "1 failed, 12 passed".
func (r *Report) tally() string {
	var parts []string
	for _, outcome := range outcomes {
		switch n := r.count(outcome); {
		case n == 0:
		case outcome == UnexpectedPass:
			parts = append(parts, fmt.Sprintf("%d passed unexpectedly", n))
		case outcome == ExpectedFailure:
			parts = append(parts, fmt.Sprintf("%d failed as expected", n))
		case outcome == Error:
			parts = append(parts, printable.Count(n, "error"))
		default:
			parts = append(parts, fmt.Sprintf("%d %s", n, outcome))
		}
	}
	if len(r.NotRun) > 0 {
		parts = append(parts, fmt.Sprintf("%d not run", len(r.NotRun)))
	}
	return cmp.Or(strings.Join(parts, ", "), "no results")
}

// Problems are the reasons for a non-zero exit status that no single result shows. Every format lists them, so none
// can look green when the run is not.
func (r *Report) Problems() []string {
	var problems []string
	if r.Interrupted {
		problems = append(problems, "the run was interrupted")
	}
	for _, text := range r.Errors {
		problems = append(problems, printable.Cut(text, maxText))
	}
	if starved := slices.DeleteFunc(slices.Clone(r.Results), func(result Result) bool { return !result.Starved }); len(starved) > 0 {
		problems = append(problems, fmt.Sprintf("the machine or a plane has left %s without a result, which --resume runs again: %s",
			printable.Count(len(starved), "trial"), printable.Cut(match.List(starved, "", func(result Result) string { return result.ID }), maxText)))
	}
	switch {
	case r.Verdict == Partial && r.ExitStatus == ExitUsage:
		problems = append(problems, "no "+r.unit()+" ran")
	case r.Verdict == Partial && r.ExitStatus == ExitFailed:
		problems = append(problems, "the verdict is partial and --fail-on-partial is set")
	}
	return problems
}

// describeSetting says where the run took place and how long it took.
func (r *Report) describeSetting() string {
	var parts []string
	if where := place(r.Kubernetes, r.Plane); where != "" {
		parts = append(parts, where)
	}
	if r.Shard != nil {
		parts = append(parts, fmt.Sprintf("shard %d/%d", r.Shard.Index, r.Shard.Count))
	}
	return printable.Line(strings.Join(append(parts, fmt.Sprintf("%.1fs", r.Seconds)), ", "))
}

// subjects lists what was tested.
func (r *Report) subjects() string {
	var names []string
	for _, result := range r.Results {
		names = append(names, result.Subject)
	}
	return list(names)
}

// list joins the distinct words that are not empty, in order.
func list(words []string) string {
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ", ")
}

func place(kubernetes, plane string) string {
	if kubernetes == "" || plane == "" {
		return kubernetes + plane
	}
	return kubernetes + " on " + plane
}

// suite is the part of the id before the first slash.
func (r Result) suite() string {
	suite, _, _ := strings.Cut(r.ID, "/")
	return suite
}

// headline names the requirement and says what it demands or, for a finding, what is wrong.
func (r Result) headline() string {
	line := r.ID
	if r.Headline != "" {
		return printable.Line(printable.Cut(line+": "+r.Headline, maxText))
	}
	if r.Level != "" {
		line += " (" + r.Level + ")"
	}
	if r.Sentence != "" {
		line += ": " + r.Sentence
	}
	return printable.Line(printable.Cut(line, maxText))
}

// reason is one line on why the outcome is not passed.
func (r Result) reason() string {
	text := r.Message
	if r.Want != "" || r.Got != "" {
		text = "want " + printable.Cut(r.Want, 200) + "; got " + r.Got
	}
	if r.Headline != "" && r.Outcome != Skipped {
		text = r.Headline
	}
	text = cmp.Or(text, r.Expected, r.Outcome.words())
	return printable.Line(printable.Cut(strings.Join(strings.Fields(text), " "), 500))
}

// fact is a labelled piece of an explanation. Its text is printable and may have several lines.
type fact struct{ Label, Text string }

// facts explain a result: whatever the message says beyond want and got, then those two.
func (r Result) facts() []fact {
	var facts []fact
	add := func(label, text string) {
		text = strings.TrimSpace(text)
		if text != "" {
			facts = append(facts, fact{label, printable.Text(printable.Cut(text, maxText))})
		}
	}
	add("why", r.remainder())
	add("want", r.Want)
	add("got", r.Got)
	add("known", r.Expected)
	add("group", strings.Join(r.Members, ", "))
	if len(r.Trials) > 0 {
		add("seen", match.List(r.Trials, "", func(id string) string { return id }))
	}
	return facts
}

// allFacts begins with those that lead to the subject's code.
func (r Result) allFacts() []fact {
	first := []fact{{"at", r.describeSource()}, {"log", brief(r.LogLine)}, {"fix", brief(r.Fix)}}
	return append(slices.DeleteFunc(first, func(f fact) bool { return f.Text == "" }), r.facts()...)
}

// remainder is the message without its repetition of want and got.
func (r Result) remainder() string {
	rest := r.Message
	if r.Want == "" && r.Got == "" {
		return rest
	}
	sides := match.Sides{Want: r.Want, Got: r.Got}.OneLine()
	for _, side := range []fact{{"want", sides.Want}, {"got", sides.Got}} {
		for _, gap := range []string{"   ", "  ", " "} {
			if before, after, ok := strings.Cut(rest, side.Label+gap+side.Text); ok && side.Text != "" {
				rest = strings.TrimRight(before, " \n;") + after
				break
			}
		}
	}
	return rest
}

// placeholderReason is what the user is to replace.
const placeholderReason = "WHY IT IS SO"

// lines are the YAML to paste.
func (a Acceptance) lines() string {
	const reason = placeholderReason
	data, _ := yaml.Marshal(map[string]string{a.Key: reason}) // a map of strings always encodes
	if len(a.IDs) > 0 {
		data = append(bytes.TrimSuffix(data, []byte(" "+reason+"\n")), '\n')
	}
	for _, id := range a.IDs {
		entry, _ := yaml.Marshal(map[string]string{brief(id): reason})
		data = append(append(data, "  "...), entry...)
	}
	return printable.Text(strings.TrimSpace(string(data)))
}

func brief(text string) string { return printable.Line(printable.Cut(text, 500)) }

// zero is the time from which the result's timeline counts.
func (r Result) zero() time.Time {
	if r.Started.IsZero() && len(r.Timeline) > 0 {
		return r.Timeline[0].Time
	}
	return r.Started
}

// explanation is the printable lines that follow the headline of a failure.
func (r Result) explanation() []string {
	var lines []string
	for _, f := range r.allFacts() {
		label := f.Label
		for line := range strings.SplitSeq(f.Text, "\n") {
			lines = append(lines, fmt.Sprintf("%-5s %s", label, line))
			label = ""
		}
	}
	for _, entry := range r.Timeline {
		entry.Summary = printable.Cut(entry.Summary, maxText)
		lines = append(lines, entry.Line(r.zero()))
	}
	if len(r.Rerun) > 0 {
		lines = append(lines, "again: "+printable.Command(r.Rerun))
	}
	if len(r.Pin) > 0 {
		lines = append(lines, "pin:   "+printable.Command(r.Pin))
	}
	return lines
}

// firstOf cleans up to limit texts, and adds one that counts the rest.
func firstOf(texts []string, limit int, clean func(string) string) []string {
	var list []string
	for i, text := range texts {
		if i == limit {
			return append(list, fmt.Sprintf("and %d more, in report.json", len(texts)-i))
		}
		list = append(list, clean(text))
	}
	return list
}
