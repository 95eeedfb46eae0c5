package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record/evidence"
)

const (
	// How many entries the page draws for a result that needs explaining, for another trial of a finding, and for a pass.
	maxMarks       = 300
	maxMarksTrial  = 60
	maxMarksPassed = 30
	// maxRecord is the most bytes of one raw record that the page shows.
	maxRecord = 6 << 10

	laneHeight = 22 // pixels
)

var laneTitles = []struct {
	lane  evidence.Lane
	title string
}{
	{evidence.Fault, "fault"}, {evidence.API, "API"}, {evidence.Event, "Events"},
	{evidence.Status, "status"}, {evidence.Cloud, "cloud"}, {evidence.Log, "log"},
}

// timeline is the drawing of one result's evidence. Horizontal positions are percentages, so it fits any width.
type timeline struct {
	Height, Axis int
	Lanes        []lane
	Ticks        []tick
	Marks        []mark
	// Quiet counts the marks that are listed only on request, and Omitted the entries that have no mark.
	Quiet, Omitted int
}

type lane struct {
	Title string
	Y     int
}

type tick struct{ X, Label string }

type mark struct {
	Anchor, X, At, Lane, Summary, Record string
	Class                                evidence.Lane
	Y                                    int
	// Count is how many entries it stands for, the last of which is at LastX and LastAt.
	Count         int
	LastX, LastAt string
	// Gap is how many entries have been left out just before it.
	Gap             int
	Quiet, Injected bool
	// Quote marks a line of the log that quotes the fault.
	Quote bool
}

func newTimeline(anchor string, r Result, all []evidence.Entry, limit int) *timeline {
	if len(all) == 0 {
		return nil
	}
	pivot, folded := evidence.Pivot(all), evidence.Fold(evidence.Sorted(all))
	entries := mostRelevant(folded, pivot, quotes(folded, evidence.InjectedReplies(all), pivot, r.LogLine), limit)
	zero := r.zero()
	if zero.IsZero() {
		zero = entries[0].Time
	}
	// The subject's start-up log may be seconds older than the other entries. It is drawn at the left edge, so that it does not compress
	// them.
	from := 0.0
	if first := slices.IndexFunc(entries, func(e picked) bool { return !quiet(e.Entry) }); first >= 0 {
		from = min(from, entries[first].Time.Sub(zero).Seconds())
	}
	end := slices.MaxFunc(entries, func(a, b picked) int { return a.Last.Compare(b.Last) }).Last
	span := max(end.Sub(zero).Seconds()-from, 0.01)
	x := func(seconds float64) string { return fmt.Sprintf("%.2f%%", max(seconds-from, 0)/span*100) }

	t := &timeline{Omitted: len(all)}
	lanes := len(laneTitles) - 1
	for i, e := range entries {
		row := laneRow(e.Lane)
		lanes = max(lanes, row+1)
		seconds, last := e.Time.Sub(zero).Seconds(), e.Last.Sub(zero).Seconds()
		m := mark{
			Anchor: fmt.Sprintf("%s-e%d", anchor, i), X: x(seconds), Y: laneY(row), At: fmt.Sprintf("%+.3fs", seconds),
			Lane: brief(string(e.Lane)), Class: laneTitles[row].lane, Summary: brief(e.Summary), Record: rawText(e.Entry),
			Count: e.Count, LastX: x(last), LastAt: fmt.Sprintf("%+.3fs", last), Gap: e.gap,
			Quiet: quiet(e.Entry) && !e.quote && (!e.near || !r.Outcome.NeedsExplaining()), Injected: e.Injected, Quote: e.quote,
		}
		t.Omitted -= e.Count
		if m.Quiet {
			t.Quiet++
		}
		t.Marks = append(t.Marks, m)
	}
	for row := range lanes {
		t.Lanes = append(t.Lanes, lane{laneTitles[row].title, laneY(row)})
	}
	t.Axis = lanes * laneHeight
	t.Height = t.Axis + laneHeight
	step := tickStep(span)
	for n := math.Ceil(from / step); n*step <= from+span; n++ {
		label := strconv.FormatFloat(n*step, 'f', max(0, int(-math.Floor(math.Log10(step)))), 64)
		if n == 0 {
			label = "0"
		}
		t.Ticks = append(t.Ticks, tick{x(n * step), label + "s"})
	}
	return t
}

// laneRow puts a lane that it does not know with the log, which is last.
func laneRow(l evidence.Lane) int {
	for row, known := range laneTitles {
		if known.lane == l {
			return row
		}
	}
	return len(laneTitles) - 1
}

func laneY(row int) int { return row*laneHeight + laneHeight/2 }

// tickStep returns 1, 2 or 5 times a power of ten, such that span has at most eight steps.
func tickStep(span float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(span/8)))
	for _, factor := range []float64{1, 2, 5} {
		if span/(power*factor) <= 8 {
			return power * factor
		}
	}
	return power * 10
}

// rawText is what an expanded entry shows: its time, and its raw record or else its whole summary.
func rawText(e evidence.Entry) string {
	text := e.Summary
	if len(e.Raw) > 0 {
		text = string(e.Raw)
		// Indentation grows with the square of the depth.
		var indented bytes.Buffer
		if bytes.Count(e.Raw, []byte("{"))+bytes.Count(e.Raw, []byte("[")) <= 500 && json.Indent(&indented, e.Raw, "", "  ") == nil {
			text = indented.String()
		}
	}
	return e.Time.UTC().Format(time.RFC3339Nano) + "\n" + printable.Text(printable.Cut(text, maxRecord))
}
