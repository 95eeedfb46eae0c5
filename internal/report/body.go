package report

import (
	"bytes"
	"html/template"
	"io/fs"
	"os"
	"strings"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record/evidence"
)

// This file renders the details that the page shows when a result is expanded.

// maxBodies bounds the part of the page that explains results, and maxPasses the timelines of passes, which would make it slow to open.
const (
	maxBodies = 8 << 20
	maxPasses = 1 << 20
)

type body struct {
	Facts            []fact
	Again, Pin       string
	Accept, AcceptIn string
	Evidence         string
	Contrast         *evidence.Contrast
	Timeline         *timeline
	// Abridged says that there was no room to draw the timeline from the full evidence.
	Abridged bool
}

// renderBodies first gives each result its explanation and short timeline, then spends what room is left on full ones.
func renderBodies(dir string, r *Report, worstFirst []int) (map[int]template.HTML, error) {
	// A report from elsewhere may name any path as its evidence; a root keeps reads inside the folder.
	var files fs.FS
	if root, err := os.OpenRoot(dir); err == nil {
		defer func() { _ = root.Close() }()
		files = root.FS()
	}
	bodies, room := map[int]template.HTML{}, maxBodies
	for _, full := range []bool{false, true} {
		for _, i := range worstFirst {
			result, entries := r.Results[i], r.Results[i].Timeline
			if full {
				if files == nil || result.Evidence == "" {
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
			if err := pageTemplate.ExecuteTemplate(&b, "body", newBody(anchor(i), result, entries, full)); err != nil {
				return nil, err
			}
			room -= b.Len() - len(bodies[i])
			if room < 0 {
				return bodies, nil
			}
			bodies[i] = template.HTML(b.String())
		}
	}
	return bodies, nil
}

func newBody(anchor string, r Result, entries []evidence.Entry, full bool) body {
	if r.Contrast != nil { // the contrast has its own line for that
		r.Message = strings.Replace(r.Message, r.Contrast.Fault+"\n", "", 1)
	}
	b := body{
		Facts: r.facts(), Again: printable.Command(r.Rerun), Pin: printable.Command(r.Pin), Contrast: r.Contrast,
		Evidence: brief(r.Evidence), Timeline: newTimeline(anchor, r, entries), Abridged: !full && r.Evidence != "",
	}
	if r.Accept != nil {
		b.Accept, b.AcceptIn = r.Accept.lines(), brief(r.Accept.File)
	}
	for _, note := range r.Notes {
		b.Facts = append(b.Facts, fact{"note", longText(note)})
	}
	return b
}
