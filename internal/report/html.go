package report

import (
	"bytes"
	"html/template"
)

var page = template.Must(template.New("page").Parse(`<!doctype html><meta charset="utf-8"><title>telltale</title>
<h1>{{.Verdict}}</h1>{{range .Errors}}<p>{{.}}</p>{{end}}{{range .Results}}<p>{{.Outcome}} {{.ID}} {{.Message}}</p>{{end}}`))

func renderHTML(_ string, r *Report) ([]byte, error) {
	var b bytes.Buffer
	err := page.Execute(&b, r)
	return b.Bytes(), err
}
