package report

import (
	"bytes"
	"html/template"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record/evidence"
)

// This file renders the details that the page shows when a result is expanded.

// maxBodies bounds the part of the page that explains results. maxTrials bounds the timelines of the findings' trials, and maxPasses
// those of passes, which would make it slow to open.
const (
	maxBodies = 8 << 20
	maxTrials = 3 << 20
	maxPasses = 1 << 20
)

type body struct {
	Facts      []fact
	Again, Pin string
	// Accept are the lines to put into AcceptIn, which AcceptBy does too.
	Accept, AcceptIn, AcceptBy string
	Evidence                   string
	Contrast                   *evidence.Contrast
	Timeline                   *timeline
	// Abridged says that there was no room to draw the timeline from the full evidence.
	Abridged bool
}

// renderBodies first gives each result its explanation and short timeline, then spends what room is left on full ones.
func renderBodies(dir string, l listing, worstFirst []int) (map[int]template.HTML, error) {
	// A report from elsewhere may name any path as its evidence; a root keeps reads inside the folder.
	var files fs.FS
	if root, err := os.OpenRoot(dir); err == nil {
		defer func() { _ = root.Close() }()
		files = root.FS()
	}
	bodies, room, trialRoom := map[int]template.HTML{}, maxBodies, maxTrials
	for _, full := range []bool{false, true} {
		for _, i := range worstFirst {
			result, entries := l.all[i], l.all[i].Timeline
			if full {
				if files == nil || result.Evidence == "" || l.isTrial(i) && trialRoom < 0 {
					continue
				} else if result.Outcome == Passed {
					room = min(room, maxPasses)
				}
				var err error
				entries, err = evidence.ReadFS(files, result.Evidence)
				if err != nil || len(entries) == 0 {
					continue // keep the short timeline
				}
			}
			var b bytes.Buffer
			if err := pageTemplate.ExecuteTemplate(&b, "body", newBody(result, newTimeline(anchor(i), result, entries, l.maxMarks(i)), full)); err != nil {
				return nil, err
			}
			room -= b.Len() - len(bodies[i])
			if room < 0 {
				return bodies, nil
			} else if full && l.isTrial(i) {
				trialRoom -= b.Len()
			}
			bodies[i] = template.HTML(b.String())
		}
	}
	return bodies, nil
}

func newBody(r Result, drawn *timeline, full bool) body {
	if r.Contrast != nil { // the contrast has its own line for that
		r.Message = strings.Replace(r.Message, r.Contrast.Fault+"\n", "", 1)
	}
	b := body{
		Again: printable.Command(r.Rerun), Pin: printable.Command(r.Pin), Contrast: r.Contrast,
		Evidence: brief(r.Evidence), Timeline: drawn, Abridged: !full && r.Evidence != "",
	}
	if r.finding() && r.Sentence != "" {
		b.Facts = []fact{{"rule", brief(r.Sentence)}}
	}
	r.Trials = nil // the row links to them
	b.Facts = append(b.Facts, r.allFacts()...)
	if r.Accept != nil {
		b.Accept, b.AcceptIn = r.Accept.lines(), brief(r.Accept.File)
		if len(r.Accept.IDs) == 0 {
			b.AcceptIn = "the requirement " + brief(strings.TrimPrefix(r.ID, r.suite()+"/")) + " in " + b.AcceptIn
		} else if len(r.Accept.Command) > 0 {
			b.AcceptBy = printable.Command(append(slices.Clip(r.Accept.Command), "--why", placeholderReason))
		}
	}
	for _, note := range r.Notes {
		b.Facts = append(b.Facts, fact{"note", longText(note)})
	}
	return b
}
