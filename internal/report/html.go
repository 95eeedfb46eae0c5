package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"

	"github.com/telltale/telltale/internal/printable"
)

const (
	// maxPage bounds report.html.
	maxPage = 12 << 20
	maxRows = 5000
	// maxProblems is how many of the run's own errors the page lists.
	maxProblems = 50
)

var (
	//go:embed page
	pageFiles embed.FS

	pageStyle, pageScript = joined("page/*.css"), `"use strict";` + joined("page/*.js")
	pageTemplate          = template.Must(template.New("page.html").Funcs(template.FuncMap{"text": longText}).ParseFS(pageFiles, "page/*.html"))
)

// joined returns files in the order of their names.
func joined(glob string) (text string) {
	names, _ := fs.Glob(pageFiles, glob) // they are built in
	for _, name := range names {
		data, _ := pageFiles.ReadFile(name)
		text += "\n" + string(data)
	}
	return text
}

// renderHTML draws the report, with timelines from the evidence under dir. Where there is too much, the worst results
// get the room.
func renderHTML(dir string, r *Report) ([]byte, error) {
	l := newListing(r)
	worstFirst := l.worstFirst()
	worstFirst = worstFirst[:min(len(worstFirst), maxRows)]
	bodies, err := renderBodies(dir, l, worstFirst)
	if err != nil {
		return nil, err
	}
	for limit := maxRows; ; limit /= 2 {
		var b bytes.Buffer
		err := pageTemplate.Execute(&b, newPage(l, worstFirst[:min(len(worstFirst), limit)], bodies, limit))
		if err != nil || b.Len() <= maxPage || limit == 0 {
			return b.Bytes(), err
		}
	}
}

func longText(text string) string { return printable.Text(printable.Cut(text, maxText)) }

func anchor(result int) string { return fmt.Sprintf("r%d", result) }

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
